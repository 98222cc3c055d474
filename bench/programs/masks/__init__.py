"""A mask for each bin, and iteration on a mask that shrinks."""
