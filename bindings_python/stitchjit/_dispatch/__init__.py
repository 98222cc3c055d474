"""NumPy's calling conventions: ``out=`` and its kin, and calls that another library must run."""
