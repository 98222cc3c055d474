"""Programs rewritten for `jax.jit`, in float64, each with its whole loop compiled."""
