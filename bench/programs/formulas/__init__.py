"""Formulas on whole arrays."""
