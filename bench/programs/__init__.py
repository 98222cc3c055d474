"""NumPy programs as people write them, in a folder for each kind.

Each has a function ``run``, which returns its arrays. The folders ``with_jax`` and ``with_numba``
hold rewrites, under the names of the programs whose results they give.
"""
