"""Loops that read and write one element at a time."""
