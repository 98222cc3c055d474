"""Stencils in a loop over time."""
