"""Optimizing with SciPy."""

from scopes.train.scipy_interface import ScipyOptimizerInterface
