"""Words with their vectors, and what can be asked of them."""
