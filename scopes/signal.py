"""Fourier transforms."""

from scopes.ops.complex import fft, fft2d, ifft, ifft2d
