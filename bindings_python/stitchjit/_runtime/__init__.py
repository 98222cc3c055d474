"""What is done with recorded ops: evaluation, gradients, programs, checkpoints and diagnosis."""
