"""Hyperparameters."""

from scopes.train.hparams import HParams
