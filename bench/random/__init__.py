"""Random draws beside NumPy's."""
