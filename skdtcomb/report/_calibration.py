"""Whether the combination's risks come true."""

import warnings
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property, partial

import numpy as np
import pandas as pd

from .._evaluation import COMBINATION, HELD_OUT
from .._numerics import Ints
from ..exceptions import DirectionWarning
from ..metrics import Calibration, brier_decomposition, tail_probability
from ..plot import CalibrationCurveDisplay
from ._section import Figure, Section, Table, fixed, frame, with_limits

_MEASURES = {
    "calibration_in_the_large": "Calibration in the large",
    "calibration_slope": "Calibration slope",
    "observed_over_expected": "Observed over expected cases",
    "ici": "Integrated calibration index",
}
_BRIER = {"brier": "Brier score", "uncertainty": "Brier score of the prevalence alone"}


class RiskCalibration(Section):
    """Observed against predicted risk, for a model that gives probabilities."""

    heading = "Calibration and net benefit"
    tables = ("calibration_statistics", "calibration")
    figures = ("calibration",)
    why_not = "The estimator gives no probabilities to calibrate."

    def applies(self) -> bool:
        return all(s.output.probability is not None for s in self.study.scores.values())

    @cached_property
    def _by_sample(self) -> dict[str, pd.DataFrame]:
        tables = {}
        for sample, own in self.study.scores.items():
            risks = Calibration(
                own.positive, own.risk, own.weights, self._units(sample)
            )
            tail = tail_probability(self.level) if self._has_limits(sample) else None
            tables[sample] = risks.statistics(tail)
        return tables

    def _has_limits(self, sample: str) -> bool:
        return sample == HELD_OUT and not self.study.folds.few_groups

    def _units(self, sample: str) -> Ints | None:
        """Give the patient of each scored row, unless rows are plain patients."""
        rows, *_, weights = self.study.scores[sample]
        patients = self.study.panel(sample)[COMBINATION].folds.patients[rows]
        return (
            None if weights is None and np.bincount(patients).max() == 1 else patients
        )

    @cached_property
    def calibration_statistics(self) -> pd.DataFrame:
        """The table of `metrics.calibration_statistics`, for each sample."""
        rows = {
            (sample, measure): values
            for sample, table in self._by_sample.items()
            for measure, *values in table.itertuples()
        }
        return frame(
            rows, ["sample", "measure"], ["estimate", "standard_error", "low", "high"]
        )

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """The estimates alone, beside the Brier score and its parts."""
        rows = {}
        for sample, (_, positive, output, weights) in self.study.scores.items():
            # Held-out risks can fall with disease by chance, and the AUC says so.
            with warnings.catch_warnings(action="ignore", category=DirectionWarning):
                parts = brier_decomposition(
                    positive, output.probability, sample_weight=weights
                )
            rows[sample] = self._by_sample[sample].estimate[
                list(_MEASURES)
            ].to_dict() | asdict(parts)
        table = pd.DataFrame(rows.values(), pd.Index(rows, name="sample"))
        # Spiegelhalter's z is not normal for rows that trained a model.
        table = table.drop(columns=["spiegelhalter_z", "n_omitted"])
        return table.rename(columns={"slope": "mean_risk_difference"})

    def opening(self) -> str:
        if (sample := self.study.combination.sample) != HELD_OUT:
            return ""
        table = self._by_sample[sample][["estimate", "low", "high"]]
        ratio, slope = (
            table.loc[key] for key in ("observed_over_expected", "calibration_slope")
        )
        if not np.isfinite([ratio.estimate, slope.estimate]).all():
            return ""
        verdict = ""
        if ratio.high < 1 or ratio.low > 1:
            verdict = f", so its risks are too {'high' if ratio.high < 1 else 'low'}"
        return (
            f"Its calibration slope is {with_limits(*slope, write=fixed)}. The ratio "
            f"of observed to expected cases is {with_limits(*ratio, write=fixed)}"
            f"{verdict}."
        )

    def blocks(self) -> Iterator[Table]:
        statistics, rows = self.calibration_statistics, {}
        for sample, own in self.calibration.iterrows():
            for key in _MEASURES:
                rows[sample, key] = statistics.loc[
                    (sample, key), ["estimate", "low", "high"]
                ]
            rows |= {(sample, key): [own[key], np.nan, np.nan] for key in _BRIER}
        note = (
            "Calibration in the large is above 0 where risks are too low. The slope is "
            "below 1 where they are too extreme. The index is their mean distance from "
            "the smooth curve."
        )
        for sample, table in self._by_sample.items():
            if certain := table.attrs["n_certain"]:
                note += (
                    f" {self.names.sample(sample)}: {certain:,} risks are exactly 0 or "
                    f"1, and {table.attrs['n_certain_wrong']:,} of those are wrong; "
                    "the first two figures are of the other rows."
                )
        table = frame(rows, ["sample", "measure"], ["estimate", "low", "high"])
        yield self.beside(
            "Probabilities of the combination",
            table,
            (_MEASURES | _BRIER).__getitem__,
            note,
            partial(fixed, decimals=3),
        )

    def draw_calibration(self, sample: str) -> Figure:
        own = self.study.scores[sample]
        display = CalibrationCurveDisplay._of(
            own.positive, own.risk, self.level, 10, own.weights, self._units(sample)
        )
        caption = "The diagonal is perfect calibration."
        if self._has_limits(sample):
            caption += f" The band and any bars are {100 * self.level:g}% intervals."
        else:
            for table in display.table, display.curve:
                table[["low", "high"]] = np.nan  # type: ignore[index]
        return Figure(display, self.title("Calibration", sample), caption)
