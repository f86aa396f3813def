"""Continuing the training of a finished model, on new text."""
