"""Triton's kernels. Each has a function that launches it on tensors, and a twin in tests/gpu_twin.py."""
