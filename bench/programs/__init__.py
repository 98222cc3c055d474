"""NumPy programs as people write them. Each has a function ``run``, which returns its arrays."""
