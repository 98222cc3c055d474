"""What every function needs: dtypes, devices, sizes, and conversion to and from arrays."""
