"""Looking into a model: groups of words, and sentences that use them."""
