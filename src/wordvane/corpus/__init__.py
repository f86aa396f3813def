"""Text stored as token ids."""
