"""The public functions of the ops.

Those in ``generated`` follow from the schema. The others do more than convert their arguments.
"""
