"""Many operations on small vectors and matrices."""
