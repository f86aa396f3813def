"""Text stored as token ids, and what is counted from them: phrases, repeats and co-occurrences."""
