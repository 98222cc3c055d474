"""Convolution and pooling, as loops over the output's pixels."""
