"""Functions that follow from the schema, with a module for each public module."""
# Generated from schema/. Do not edit.

# The ops whose results have shapes that depend on the values of an operand.
SIZED_BY_DATA = ('repeat', 'index', 'nonzero', 'unique_values', 'unique', 'bincount')
