"""ONNX graphs from weights, without PyTorch. The trainer exports through these too."""
