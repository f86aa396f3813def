"""The vectors of texts and of words in a static model, whose rows belong to word pieces."""
