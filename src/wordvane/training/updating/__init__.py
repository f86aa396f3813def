"""Continuing the training of a finished model, on new text. `update.py` has the steps, in order."""
