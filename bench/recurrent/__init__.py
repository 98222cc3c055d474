"""LSTM and GRU layers at a new length in each call, beside ONNX Runtime."""
