"""NumPy's calling conventions: ``out=`` and such, and calls that another library must run."""
