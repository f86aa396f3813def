"""The GPU's kernels, in Triton. Each has a function that launches it on tensors, which `launch.py` lists.

A program is one instance of a kernel; a launch runs many at once. In all kernels, STRIDE is the length of a table's
padded row, and WIDTH the power of two that a program handles of it. A comment such as (rows, WIDTH) gives a shape.

tests/simulated_gpu.py has the same functions as plain loops, which are easier to read first.
"""
