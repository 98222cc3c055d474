"""Sparse products, embedding bags, segments and histograms, beside SciPy, PyTorch and NumPy."""
