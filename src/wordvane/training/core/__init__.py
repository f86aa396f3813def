"""What every method and engine shares: the loop, its state, checkpoints and tables."""
