"""Training on a GPU, in steps that scheduling cannot change but for rounding.

A step works out a batch's changes from the tables as they stand, adds them up beside the tables, and then applies them.
"""
