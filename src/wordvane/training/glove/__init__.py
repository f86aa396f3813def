"""GloVe (Pennington, Socher and Manning 2014). `wordvane.reference` has its formulas."""
