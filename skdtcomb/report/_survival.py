"""What happened over the whole follow-up, for a model of the risk by a horizon."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import COMBINATION
from .._numerics import Floats, Ints
from .._resampling import values_of
from ..metrics import Intervals
from ..plot import HorizonCurveDisplay, KaplanMeierDisplay
from ..survival import (
    FEW_PATIENTS,
    FollowUp,
    Outcome,
    check_outcome,
    risk_by,
    risk_curve,
)
from ._section import Block, Figure, Section, Table, frame, with_limits

_N_HORIZONS = 9
_CALLS = {"positive": True, "negative": False}


class OverTime(Section):
    """The risk after each call, and the AUC at other horizons."""

    heading = "Follow-up"
    tables = ("risk_by_call", "auc_by_horizon")
    figures = ("kaplan_meier", "horizons")
    why_not = "The study has no follow-up. Pass a HorizonClassifier and its outcome."

    def applies(self) -> bool:
        return self.study.cohort.y.dtype.names is not None

    def _setting(self, name: str) -> Any:
        return next(iter(values_of(name, self.study.model)))

    @cached_property
    def _horizon(self) -> float:
        return float(self._setting("horizon"))

    def _outcome(self, sample: str) -> Outcome:
        return check_outcome(self.study.cohort_of(sample).y, self._setting("cause"))

    def _rows_by_call(self, sample: str) -> dict[str, Ints]:
        """Divide the rows by their first call, those censored early included."""
        rule = self.study.panel(sample)[COMBINATION]
        tests = [test for _, test in rule.folds.splits]
        rows, first = np.unique(np.concatenate(tests), return_index=True)
        calls = [fit.called[test] for fit, test in zip(rule.fits, tests, strict=True)]
        called = np.concatenate(calls)[first]
        return {n: rows[called == call] for n, call in _CALLS.items() if call in called}

    @cached_property
    def risk_by_call(self) -> pd.DataFrame:
        """Patients, events and the risk by the horizon, by sample and call."""
        rows, exact = {}, Intervals("exact", self.level, None)
        for sample in self.study.scores:
            rule, outcome = self.study.panel(sample)[COMBINATION], self._outcome(sample)
            for call, own in self._rows_by_call(sample).items():
                patients = rule.folds.patients[own]
                risk = risk_by(outcome.take(own), self._horizon, patients, exact)
                if rule.fitted_here or rule.folds.few_groups:
                    risk[1:] = np.nan
                rows[sample, call] = len(own), rule.folds.positive[own].sum(), *risk
        table = frame(
            rows, ["sample", "call"], ["n", "n_events", "risk", "low", "high"]
        )
        return table.astype({"n": int, "n_events": int})

    @cached_property
    def auc_by_horizon(self) -> pd.DataFrame:
        """The AUC of the same scores, with its limits, by sample and horizon."""
        rows = {}
        for sample in self.study.scores:
            rule = self.study.panel(sample)[COMBINATION]
            follow_up = FollowUp(self._outcome(sample))
            for horizon in _horizons(follow_up.outcome, self._horizon).tolist():
                _, positive, weights, _ = follow_up.status(horizon, flag=False)
                folds = replace(rule.folds, positive=positive, weights=weights)
                with contextlib.suppress(ValueError):  # no fold has both classes
                    own = replace(rule, folds=folds.split(folds.splits))
                    area = own.auc_test(self.level)
                    rows[sample, horizon] = area.estimate, area.low, area.high
        table = frame(rows, ["sample", "horizon"], ["auc", "low", "high"])
        times = table.index.levels[1].astype(float)
        return table.set_axis(table.index.set_levels(times, level=1))

    def case_definition(self) -> str:
        cause = self._setting("cause")
        event = "the event" if cause is None else f"the event {cause!r}"
        return f"A case is a patient with {event} by time {self._horizon:g}."

    def blocks(self) -> Iterator[Block]:
        sample = self.study.combination.sample
        cohort, outcome = self.study.cohort_of(sample), self._outcome(sample)
        weights = np.asarray(cohort.weights)
        competing = np.sum(
            outcome.ended & ~outcome.of_interest & (outcome.time <= self._horizon)
        )
        yield (
            f"Of {len(weights):,} patients, {cohort.positive.sum():,} had the event by "
            f"time {self._horizon:g}, and {np.sum(weights == 0):,} were censored "
            "before their status was known. "
            + f"The {competing:,} with a competing event are controls. "
            * bool(competing)
            + "All figures weight the patients whose status is known to stand "
            "for the censored. That assumes that censoring has nothing to do with the "
            "risk or with the markers."
        )
        yield Table(
            self.title(f"Risk by time {self._horizon:g}", sample),
            ["Call", "Patients", "Events", f"Risk ({self.interval_name})"],
            [
                [call.capitalize(), f"{n:,}", f"{events:,}", with_limits(*risk)]
                for call, n, events, *risk in self.risk_by_call.loc[sample].itertuples()
            ],
            "Each call has its own Kaplan-Meier estimate, so these risks can differ a "
            "little from the predictive values.",
        )

    def draw_kaplan_meier(self, sample: str) -> Figure:
        outcome = self._outcome(sample)
        curves = {
            f"Called {call}": risk_curve(outcome.take(rows))
            for call, rows in self._rows_by_call(sample).items()
        }
        competing = (outcome.ended & ~outcome.of_interest).any()
        caption = (
            "Aalen-Johansen curves, which allow for the competing events."
            if competing
            else "One minus the Kaplan-Meier curves."
        )
        caption += " Below are the numbers of patients still followed and event-free."
        display = KaplanMeierDisplay(curves, self._horizon)
        return Figure(display, self.title("Risk over time by call", sample), caption)

    def draw_horizons(self, sample: str) -> Figure:
        table = self.auc_by_horizon.loc[sample]
        caption = (
            f"The score was fitted for time {self._horizon:g}, and is not refitted."
        )
        if table.low.notna().any():
            caption += f" The band is the pointwise {self.interval_name}."
        name = self.names.marker(COMBINATION)
        display = HorizonCurveDisplay(table, name, self._horizon)
        return Figure(display, self.title("AUC against the horizon", sample), caption)


def _horizons(outcome: Outcome, own: float) -> Floats:
    """Spread times over the range with enough cases, and enough still followed."""
    events, times = np.sort(outcome.time[outcome.of_interest]), np.sort(outcome.time)
    if len(events) < FEW_PATIENTS:
        return np.array([own])
    first, last = events[FEW_PATIENTS - 1], times[-FEW_PATIENTS]
    grid = np.linspace(first, last, _N_HORIZONS, endpoint=False)
    grid = np.array([float(f"{time:.3g}") for time in grid])
    apart = np.abs(grid - own) > (last - first) / _N_HORIZONS / 3
    return np.union1d(grid[apart & (events[0] <= grid) & (grid < last)], own)
