"""Estimators that combine markers into one score with a cut-off."""
