"""Training on a GPU, in steps whose result does not depend on how the GPU schedules its threads, but for rounding.

A step works out a batch's changes from the tables as they stand, adds them up beside the tables, and then applies them.
"""
