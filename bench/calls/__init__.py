"""Single calls beside NumPy, each with its result finished."""
