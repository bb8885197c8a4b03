"""Averages that build up over runs."""

from scopes.layers.metrics import accuracy, mean
