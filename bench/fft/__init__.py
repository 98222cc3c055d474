"""Fourier transforms beside NumPy and SciPy."""
