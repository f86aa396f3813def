"""Options and printing that several commands use."""
