"""Checkpoints and stored graphs."""
