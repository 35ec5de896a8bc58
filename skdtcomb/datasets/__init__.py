"""Simulated studies that look like real exports, and whose truth is known."""

from ._follow_up import make_follow_up
from ._laboratory import make_laboratory_table
from ._visits import make_visits

__all__ = ["make_follow_up", "make_laboratory_table", "make_visits"]
