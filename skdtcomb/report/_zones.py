"""A rule with two cut-offs: who is ruled out, who is ruled in, and who is left."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from .._evaluation import COMBINATION, HELD_OUT, ModelOutput, Performance, apply_model
from .._numerics import Bools, Floats
from ..cutoffs import InconclusiveRange
from ..metrics import SIGNS, Intervals
from ..rules import ZONES, number_text
from ._section import Section, Table, count, frame, percent, with_limits
from ._study import Scores, Study

_ZONE_NAMES = dict(zip(ZONES, ["Ruled out", "Inconclusive", "Ruled in"], strict=True))
_MEASURES = {
    "inconclusive": "Share inconclusive",
    "sensitivity": "Sensitivity: cases not ruled out",
    "npv": "Negative predictive value of ruling out",
    "negative_lr": "Likelihood ratio of ruling out",
    "specificity": "Specificity: controls not ruled in",
    "ppv": "Positive predictive value of ruling in",
    "positive_lr": "Likelihood ratio of ruling in",
}


class Zones(Section):
    """The 3x2 table, and how safe each end of the rule is."""

    heading = "Rule out, inconclusive, rule in"
    tables = ("zone_table", "zone_accuracy")

    def applies(self) -> bool:
        return self.study.output.rule_in_cutoff is not None

    @cached_property
    def _ends(self) -> dict[str, tuple[Performance, Performance]]:
        """For each sample, the calls that rule out and those that rule in."""
        study, ends = self.study, {}
        for panel in study.panels:
            rule_out = panel[COMBINATION]
            final = apply_model(study.model, study.cohort_of(rule_out.sample))
            fits = study.outputs if rule_out is study.combination else [final]
            ends[rule_out.sample] = rule_out, _ruling_in(rule_out, fits, final)
        return ends

    @cached_property
    def zone_table(self) -> pd.DataFrame:
        """The cases and the controls in each zone, averaged over repeats."""
        rows = {
            (sample, zone): counts
            for sample, ends in self._ends.items()
            for zone, counts in zip(ZONES.tolist(), _three_by_two(*ends), strict=True)
        }
        table = frame(rows, ["sample", "zone"], ["cases", "controls"])
        return table if (table.to_numpy() % 1).any() else table.astype(np.int64)

    @cached_property
    def zone_accuracy(self) -> pd.DataFrame:
        """Each end's measures, and the inconclusive share."""
        intervals = Intervals(
            "exact", self.level, self.study.settings.prevalence, fill_limits=True
        )
        rows = {}
        for sample, ends in self._ends.items():
            valid = sample == HELD_OUT and not ends[0].folds.few_groups
            effects = [end.rate_effect(self.level) if valid else 1 for end in ends]
            out, into = (
                intervals.core_measures(*end.cells() / effect)
                for end, effect in zip(ends, effects, strict=True)
            )
            found = into | {
                key: out[key] for key in ("sensitivity", "npv", "negative_lr")
            }
            cells = _three_by_two(*ends) / max(effects)
            found["inconclusive"] = _inconclusive_share(cells, intervals)
            for name in _MEASURES:
                values = found[name]
                rows[sample, name] = values if valid else [values[0], np.nan, np.nan]
        return frame(rows, ["sample", "measure"], ["estimate", "low", "high"])

    def opening(self) -> str:
        own = self.zone_accuracy.loc[self.study.combination.sample]
        left, cases, controls = (
            with_limits(*own.loc[name], write=percent)
            for name in ("inconclusive", "sensitivity", "specificity")
        )
        return (
            f"Of the cases {cases} are not ruled out, and of the controls {controls} "
            f"are not ruled in. It leaves {left} of {self._population} inconclusive."
        )

    def blocks(self) -> Iterator[Table | str]:
        for sample in self.names.samples:
            if sample in self._ends:
                table = self.zone_table.loc[sample]
                shares = table.sum(axis=1) / table.to_numpy().sum()
                rows = [
                    [_ZONE_NAMES[zone], *map(count, counts), percent(shares[zone])]
                    for zone, *counts in table.itertuples()
                ]
                header = ["", "Cases", "Controls", "Share of rows"]
                yield Table(self.title("Zones by true class", sample), header, rows)
        note = f"Predictive values and the share are those of {self._population}."
        yield self.beside(
            "Accuracy of each end", self.zone_accuracy, _MEASURES.__getitem__, note
        )
        yield "In the other sections, a row that is not ruled out counts as positive."

    @property
    def _population(self) -> str:
        if self.study.settings.prevalence:
            return f"a population with a prevalence of {self.study.prevalence_text}"
        return "these rows"


def zones_text(study: Study) -> str:
    """Say where the final rule's zones lie, as the predicate of a sentence."""
    output = list(study.scores.values())[-1].output
    cutoff = float(output.rule_in_cutoff or 0)
    rule_in = number_text(cutoff, 0.99 * np.abs(output.score - cutoff).min())
    short, past = (
        ("below", "least") if output.direction == "higher" else ("above", "most")
    )
    return (
        f"rules out when its {output.score_name.lower()} is {short} "
        f"{study.cutoff_text()} and rules in when it is at {past} {rule_in}"
    )


def own_range(scores: Scores) -> InconclusiveRange:
    """Return the final rule's inconclusive range, with its rates on some rows."""
    _, positive, output, _ = scores
    low, high = float(output.cutoff or 0), float(output.rule_in_cutoff or 0)
    calls = np.array([output.prediction.called, output.ruled_in])
    sensitivity = tuple(calls[:, positive].mean(axis=1).tolist())
    specificity = tuple((~calls[:, ~positive]).mean(axis=1).tolist())
    empty = SIGNS[output.direction] * (high - low) <= 0
    return InconclusiveRange(
        low, high, sensitivity, specificity, empty, np.nan, output.direction
    )


def _ruling_in(
    rule_out: Performance, fits: list[ModelOutput], final: ModelOutput
) -> Performance:
    last, *each = (
        o.prediction._replace(called=cast("Bools", o.ruled_in)) for o in [final, *fits]
    )
    return replace(rule_out, fits=each, final=last)


def _three_by_two(rule_out: Performance, rule_in: Performance) -> Floats:
    """Return a row for each zone, with its cases and its controls."""
    tp, fp, tn, fn = rule_out.cells()
    positive = rule_in.cells()[:2]
    return np.array([[fn, tn], np.maximum([tp, fp] - positive, 0), positive])


def _inconclusive_share(cells: Floats, intervals: Intervals) -> Floats:
    sizes = cells.sum(axis=0)
    prevalence = intervals.prevalence or sizes[0] / sizes.sum()
    mix = np.array([prevalence, 1 - prevalence])
    # Classes that are weighted to another prevalence count as fewer rows.
    share, size = min(mix @ (cells[1] / sizes), 1), 1 / (mix**2 / sizes).sum()
    return intervals.proportion(share * size, (1 - share) * size)
