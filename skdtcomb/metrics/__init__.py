"""Measures of a score or a test against the true labels."""
