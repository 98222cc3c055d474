"""The array API standard's functions, as wrappers that prepare the arguments of native ops."""
