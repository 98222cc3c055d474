"""Gradients through tf.while_loop, beside tf.function and XLA."""
