"""fastText (Bojanowski et al. 2017): word2vec on vectors that are composed from character n-grams."""
