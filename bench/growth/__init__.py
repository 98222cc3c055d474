"""How time and memory grow with the work, for programs that laziness could make quadratic."""
