"""NVIDIA's Parakeet TDT as ONNX graphs with int8 weights."""
