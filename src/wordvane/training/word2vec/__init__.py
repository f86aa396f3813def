"""Skip-gram and CBOW (Mikolov et al. 2013). `wordvane.reference` has their formulas."""
