"""The functions and methods that NumPy has beyond the array API standard."""
