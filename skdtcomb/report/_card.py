"""A points card to use at the bedside, and the panels that came close."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..combiners import PanelCombiner, PointsCombiner
from ..rules import unwrap
from ._section import Block, Section, Table, count, in_words, significant

_MOST_RUNNERS_UP = 5


class PointsCard(Section):
    """The items of a `PointsCombiner`, and the risk and the call of each total."""

    tables = ("points_table", "risk_table")

    @cached_property
    def _core(self) -> Any:
        # Behind a transformer the limits would not be in the markers' own units.
        steps, core = unwrap(self.study.model, deep=True)
        only_selects = all(hasattr(step, "get_support") for step in steps)
        has_names = not steps or hasattr(core, "feature_names_in_")
        return core if only_selects and has_names else None

    def applies(self) -> bool:
        return isinstance(self._core, PointsCombiner)

    @cached_property
    def points_table(self) -> pd.DataFrame:
        """The items and their points."""
        return self._core.points_table_.set_index("item")

    @cached_property
    def risk_table(self) -> pd.DataFrame:
        """The risk of each total, with its call unless a wrapper makes the calls."""
        core, table = self._core, self._core.risk_table_.set_index("total")
        if unwrap(self.study.model)[1] is core:
            rule_in = core.rule_in_threshold_ or core.threshold_
            sides = [table.index < core.threshold_, table.index < rule_in]
            table["call"] = np.select(sides, ["negative", "inconclusive"], "positive")
        return table

    def blocks(self) -> Iterator[Table]:
        items = [
            [
                self.names.marker(marker) + text.removeprefix(marker),
                str(points),
                str(if_blank),
            ]
            for text, marker, _, points, if_blank in self.points_table.itertuples()
        ]
        yield Table(
            "Points card",
            ["", "Points", "If not measured"],
            items,
            "Add up every item that applies. An item that was not measured scores the "
            "average of the measured patients, to the nearest point.",
        )
        header = ["", "Risk", "Rows", "Cases", "Call"]
        totals = [
            [_total_text(total), _risk_text(risk), count(rows), count(cases), *call]
            for total, risk, rows, cases, *call in self.risk_table.itertuples()
        ]
        yield Table(
            "Risk of each total",
            header[: len(totals[0])],
            totals,
            "Risks come from a logistic curve in the total, and hold at the prevalence "
            "of the development rows. The counts are of those rows.",
        )


class PanelChoice(Section):
    """How a `PanelCombiner` searched, and which panels it could as well have chosen."""

    tables = ("runners_up",)

    @cached_property
    def _core(self) -> Any:
        return unwrap(self.study.model, deep=True)[1]

    def applies(self) -> bool:
        return isinstance(self._core, PanelCombiner) and bool(self._core.markers_)

    @cached_property
    def runners_up(self) -> pd.DataFrame:
        """The next best panels."""
        table = self._core.runners_up_
        return table.assign(markers=table["markers"].map(", ".join))

    def blocks(self) -> Iterator[Block]:
        core = self._core
        among = "all" if core.exhaustive_ else "a shortlist of"
        cost = "" if np.isnan(core.cost_) else f" It costs {significant(core.cost_)}."
        yield (
            f"The search rated every allowed panel from {among} "
            f"{len(core.shortlist_):,} eligible markers. That of "
            f"{self._named(core.markers_)} fits best.{cost}"
        )
        rows = [
            [
                self._named(row.markers),
                f"{row.relative_likelihood:.2f}".replace("0.00", "<0.01"),
                *([significant(row.cost)] if cost else []),
            ]
            for row in core.runners_up_.head(_MOST_RUNNERS_UP).itertuples()
        ]
        if rows:
            yield Table(
                "Runners-up",
                ["", "Relative likelihood", "Cost"][: len(rows[0])],
                rows,
                "Above about 0.1, the data hardly tell a panel from the chosen one.",
            )

    def _named(self, markers: list[str]) -> str:
        return in_words(map(self.names.marker, markers))


def _total_text(total: int) -> str:
    return "1 point" if total == 1 else f"{total} points"


def _risk_text(risk: float) -> str:
    """Write a risk as closely as it is known, and never as certain."""
    if risk < 0.001 or risk > 0.99:
        return "<0.1%" if risk < 0.001 else ">99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"
