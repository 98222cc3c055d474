"""Loops over slices whose length changes each turn."""
