"""Ops by their type, with their own inputs and attrs as keyword arguments."""

from scopes.ops.normalization import FusedBatchNorm, FusedBatchNormV2, FusedBatchNormV3
