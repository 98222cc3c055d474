"""Programs rewritten for `jax.jit`, in float64, each with its whole loop compiled.

Each is the fastest of several forms that were timed: padding, indexed writes, unrolled loops.
"""
