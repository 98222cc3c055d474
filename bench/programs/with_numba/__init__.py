"""Programs rewritten as plain loops for Numba."""
