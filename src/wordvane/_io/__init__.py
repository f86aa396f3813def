"""Files: safe writing, arrays that spill to disk, and wordvane's own container."""
