"""Cut-offs on a score."""
