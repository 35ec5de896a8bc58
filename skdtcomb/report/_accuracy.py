"""The 2x2 tables at each cut-off, and the measures that follow from them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import starmap

import numpy as np
import pandas as pd

from .._evaluation import COMBINATION, HELD_OUT
from ..metrics import Intervals, all_measures
from ._section import Section, Table, count, frame, with_limits

_MAIN = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "positive_lr": "Positive likelihood ratio",
    "negative_lr": "Negative likelihood ratio",
    "apparent_prevalence": "Share testing positive",
}
_OTHER = {
    "odds_ratio": "Diagnostic odds ratio",
    "youden": "Youden's index",
    "true_prevalence": "Prevalence",
}
# These say again what share tests positive.
_REPEATED = ["ruled_in", "ruled_out"]
_MOST_DETAILED = 6


class Accuracy(Section):
    """How often each rule's calls are right."""

    heading = "Accuracy at the cut-off"
    tables = ("confusion_table", "accuracy_table", "predictive_values")

    @cached_property
    def confusion_table(self) -> pd.DataFrame:
        """The cells of each 2x2 table."""
        rows = {key: rule.cells() for key, rule in self.study.rules()}
        table = frame(rows, ["sample", "name"], ["tp", "fp", "tn", "fn"])
        return table if (table.to_numpy() % 1).any() else table.astype(np.int64)

    @cached_property
    def accuracy_table(self) -> pd.DataFrame:
        """The 18 measures."""
        return self._measures(None)

    @cached_property
    def predictive_values(self) -> pd.DataFrame | None:
        """The predictive values at a stated prevalence."""
        prevalence = self.study.settings.prevalence
        return self._measures(prevalence) if prevalence else None

    def _measures(self, prevalence: float | None) -> pd.DataFrame:
        rows = {}
        for key, rule in self.study.rules():
            folds, level = rule.folds, rule.level(self.level)
            intervals = Intervals("exact", level, prevalence, fill_limits=True)
            # Fewer effective subjects widen every interval and change no estimate.
            valid = rule.sample == HELD_OUT and not folds.few_groups
            effect = rule.rate_effect(self.level) if valid else 1
            measures = all_measures(intervals, *rule.cells() / effect)
            if prevalence is not None:
                measures = {name: measures[name] for name in ("ppv", "npv")}
            elif self.study.cohort.groups is None and folds.weights is None:
                # No rule has a part in the prevalence.
                measures["true_prevalence"] = intervals.proportion(*folds.class_sizes())
            for name, values in measures.items():
                rows[*key, name] = values if valid else [values[0], np.nan, np.nan]
        return frame(rows, ["sample", "name", "measure"], ["estimate", "low", "high"])

    def blocks(self) -> Iterator[Table]:
        study, name, measures = self.study, self.names.marker, self.accuracy_table
        is_own = self.confusion_table.index.get_level_values("name") == COMBINATION
        yield self._calls("Calls against the true class", self.confusion_table[is_own])
        own = measures.xs(COMBINATION, level="name")
        note = "Predictive values are at the prevalence of these rows."
        main = own[own.index.isin(list(_MAIN), level="measure")]
        yield self.beside("Accuracy of the combination", main, _MAIN.__getitem__, note)
        if (values := self.predictive_values) is not None:
            yield self.beside(
                f"Predictive values at a prevalence of {study.prevalence_text}",
                values.xs(COMBINATION, level="name"),
                _MAIN.__getitem__,
            )
        if study.baselines.markers:
            yield self._markers()
            calls = self._calls("Calls of each marker", self.confusion_table[~is_own])
            yield calls._replace(extra=True)
        for key in list(study.panels[0])[:_MOST_DETAILED]:
            part = measures.xs(key, level="name").drop(_REPEATED, level="measure")
            table = self.beside(f"All measures: {name(key)}", part, _measure_name, note)
            yield table._replace(extra=True)

    def _markers(self) -> Table:
        """Give each marker's rates on the rows of the main result."""
        rows, rates = [], ["sensitivity", "specificity"]
        _, *markers = self.study.panels[0].items()
        for name, rule in markers:
            own = self.accuracy_table.loc[rule.sample, name].loc[rates].to_numpy()
            rows.append([self.names.marker(name), *starmap(with_limits, own)])
        sample = markers[0][1].sample
        limits = f" ({self.interval_name})" * ("(" in rows[0][1])
        header = ["", *(_MAIN[rate] + limits for rate in rates)]
        return Table(self.title("Each marker alone", sample), header, rows)

    def _calls(self, caption: str, cells: pd.DataFrame) -> Table:
        order = list(self.names.samples)
        rows = [
            [
                f"{self.names.marker(name)}, {self.names.sample(sample).lower()}"
                if name != COMBINATION
                else self.names.sample(sample),
                *map(count, counts),
            ]
            for (sample, name), *counts in sorted(
                cells.itertuples(), key=lambda row: order.index(row[0][0])
            )
        ]
        note = "True and false positives (TP, FP) and negatives (TN, FN)."
        if self.study.folds.weights is not None:
            note += " Counts are weighted to allow for censoring."
        return Table(caption, ["", "TP", "FP", "TN", "FN"], rows, note)


def _measure_name(measure: str) -> str:
    return (_MAIN | _OTHER).get(measure, measure.replace("_", " ").capitalize())
