"""The one declaration of each public op, and the generator of every language's bindings.

ops/ declares the ops, kinds.py the types of their parameters, and model.py the options of a
declaration. constants.py has the dtypes, errors, counters and settings. generator/ writes the
bindings. CONTRIBUTING.md shows how to add an op.
"""
