"""Data analysis, which calls many different functions once each."""
