"""The training methods, and the one loop that runs them."""
