"""Searches for a few markers, and for a few items with whole points."""

from .design import panel_design
from .items import Items, make_items
from .points import Card, search_points
from .subsets import Limits, Panel, PanelSearch, count_panels

__all__ = [
    "Card",
    "Items",
    "Limits",
    "Panel",
    "PanelSearch",
    "count_panels",
    "make_items",
    "panel_design",
    "search_points",
]
