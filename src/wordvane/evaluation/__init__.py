"""Scoring models against people's judgements."""
