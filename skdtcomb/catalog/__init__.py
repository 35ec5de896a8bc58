"""Estimators by the name of their method."""

from ._lookup import available_methods, make_combiner

__all__ = ["available_methods", "make_combiner"]
