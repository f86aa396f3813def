"""Helpers that know nothing of words or models: machine limits, threads, extras, validation and wording."""
