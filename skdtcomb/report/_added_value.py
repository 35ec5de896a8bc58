"""What the combination adds to a reference, on the same held-out rows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from .._evaluation import COMBINATION, Folds, Performance
from .._numerics import Floats
from .._numerics.ranks import count_table
from ..metrics import confidence_limits, tail_probability, tail_pvalue
from ._risks import model_odds, moved, prevalence_of, stated_odds, tested
from ._section import (
    BLANK,
    Section,
    Table,
    in_words,
    number,
    percent,
    pvalue_text,
    significant,
    with_limits,
)
from ._study import Reference


class AddedValue(Section):
    """Paired differences between the combination and the reference."""

    heading = "Added value"
    tables = ("added_value", "reference_table")

    def applies(self) -> bool:
        return self.study.reference is not None

    @cached_property
    def added_value(self) -> pd.DataFrame:
        """The combination's figures less the reference's."""
        return self._table[["estimate", "low", "high", "pvalue"]]

    @cached_property
    def reference_table(self) -> pd.DataFrame:
        """The figures of both."""
        return self._table[["combination", "reference"]]

    @property
    def _reference(self) -> Reference:
        return cast("Reference", self.study.reference)

    @cached_property
    def _pair(self) -> tuple[Performance, Performance]:
        return self.study.combination.paired_with(self._reference.performance)

    @cached_property
    def _table(self) -> pd.DataFrame:
        study, (first, second) = self.study, self._pair
        folds, specificity = first.folds, first.rates()[1]
        gain = first.auc_gain(second, self.level)
        inference = gain.estimate, gain.low, gain.high, gain.pvalue
        rows = {"auc": [first.area(), second.area(), *inference]}
        terms = [_sensitivity_terms(rule, 1 - specificity) for rule in self._pair]
        rows["sensitivity"] = self._compare(terms, 1, 1)
        attrs = {"specificity": specificity, "n_rows": int(folds.seen.sum())}
        if study.risks and (theirs := self._reference.risks):
            risks = [tested(folds, each) for each in (study.risks, theirs)]
            positive, p = folds.positive[folds.tested], prevalence_of(folds)
            rows["brier"] = self._compare(
                [(r - positive) ** 2 for r in risks], p, 1 - p
            )
            if stated := study.settings.prevalence:
                own = stated_odds(positive, risks[1], folds.weights_of(folds.tested))
                risks = [
                    moved(risks[0], model_odds(study), stated),
                    moved(risks[1], own, stated),
                ]
                p = stated
            attrs["risk_threshold"] = t = study.settings.risk_threshold or p
            treated = [(risk >= t).astype(np.float64) for risk in risks]
            rows["net_benefit"] = self._compare(treated, p, -(1 - p) * t / (1 - t))
        columns = ["combination", "reference", "estimate", "low", "high", "pvalue"]
        table = pd.DataFrame(rows.values(), pd.Index(rows, name="measure"), columns)
        # Useless markers truly cost a little, which is no evidence of added value.
        is_loss = _is_loss(table.index, table.estimate)
        table.loc[is_loss & table.pvalue.notna(), "pvalue"] = 1.0
        table.attrs = attrs
        return table

    def _compare(
        self, terms: list[Floats], of_case: float, of_control: float
    ) -> list[float]:
        """Compare two weighted sums of a mean over cases and one over controls."""
        first, second = self._pair
        folds, rows = first.folds, first.folds.tested
        positive, shares = folds.positive[rows], folds.shares(rows)
        scale = shares * np.where(positive, of_case, of_control)
        ours, theirs = (float(scale @ each) for each in terms)
        if first.fitted_here or folds.few_groups:
            return [ours, theirs, ours - theirs, np.nan, np.nan, np.nan]
        gaps, classes = terms[0] - terms[1], positive.view(np.int8)
        gaps = gaps - np.bincount(classes, shares * gaps)[classes]
        gain = first.auc.minus(second.auc)
        error = gain._replace(
            influence=folds.by_patient(rows, scale * gaps)
        ).test_error()
        # Test rows train the other folds, which costs here what it costs the AUC.
        if gain.test_error() and not folds.is_whole:
            error *= gain.error() / gain.test_error()
        if error < 1e-12:
            return [ours, theirs, ours - theirs, np.nan, np.nan, np.nan]
        tail = tail_probability(self.level)
        limits = confidence_limits(ours - theirs, error, gain.degrees, tail)
        pvalue = tail_pvalue((ours - theirs) / error, gain.degrees, "two-sided")
        return [ours, theirs, ours - theirs, *limits, pvalue]

    def blocks(self) -> Iterator[Table]:
        table, study = self._table, self.study
        threshold = significant(100 * table.attrs.get("risk_threshold", np.nan))
        specificity = percent(table.attrs["specificity"])
        names = {
            "auc": "AUC",
            "sensitivity": f"Sensitivity at {specificity} specificity",
            "brier": "Brier score",
            "net_benefit": f"Net benefit at a risk of {threshold}%",
        }
        rows = []
        for key, ours, theirs, *difference, pvalue in table.itertuples():
            is_small = key == "net_benefit" and abs(ours) < 0.05
            write = "{:z.4f}".format if is_small else number
            cells = write(ours), write(theirs), with_limits(*difference, write=write)
            test = BLANK if _is_loss(key, difference[0]) else pvalue_text(pvalue)
            rows.append([names[key], *cells, test])
        header = [
            "",
            self.names.marker(COMBINATION),
            "Reference",
            f"Difference ({self.interval_name})",
            "p",
        ]
        caption = self.title("Against the reference", study.combination.sample)
        yield Table(caption, header, rows, " ".join(self._notes()))

    def _notes(self) -> Iterator[str]:
        study, n = self.study, self._table.attrs["n_rows"]
        if (reference := self._reference).columns:
            columns = in_words(map(self.names.marker, reference.columns))
            yield (
                f"The reference is a logistic model of {columns}, with logarithms of "
                "skewed columns where they fit better."
            )
            if reference.saw_test_rows:
                yield "It was fitted to these same rows, which flatters it."
        if n < study.folds.seen.sum():
            yield f"Both are assessed on the {n:,} rows that have all its columns."
        yield "p is two-sided, and is given only for a gain."
        yield "The specificity is the combination's at its cut-off."
        if "brier" in self._table.index:
            yield "A lower Brier score is better."
            if study.settings.prevalence:
                yield f"Net benefit is at a prevalence of {study.prevalence_text}."


def _is_loss(measure: Any, difference: Any) -> Any:
    return (difference < 0) != (measure == "brier")


def _sensitivity_terms(rule: Performance, rate: float) -> Floats:
    """Return each test's part in the sensitivity at a false positive rate.

    A case counts its call. A control moves the cut-off, and so the sensitivity, by the
    slope of the ROC curve; those terms add up to zero.
    """
    folds, scores = rule.folds, [fit.score for fit in rule.fits]
    positive, shares = folds.positive[folds.tested], folds.shares(folds.tested)
    n_controls = folds.class_sizes()[1]
    reach = max(2 * np.sqrt(rate * (1 - rate) / n_controls), 2 / n_controls)
    low, high = max(rate - reach, 0), min(rate + reach, 1)
    below, called, above = _calls_at(folds, scores, np.array([low, rate, high]))
    slope = (shares * positive) @ (above - below) / (high - low)
    return np.where(positive, called, slope * (rate - called))


def _calls_at(folds: Folds, scores: list[Floats], rates: Floats) -> Floats:
    """Call each fold's rows at each false positive rate. Ties are called in part."""
    calls = []
    for fit, test in folds.tests.items():
        score = scores[fit][test]
        counts = count_table(score, folds.positive[test], folds.weights_of(test))
        places = counts.cutoffs.searchsorted(score)
        higher = np.append(counts.fp, 0)[places + 1]
        tied = counts.fp[places] - higher
        room = rates[:, None] * counts.n_negative - higher
        share = np.where(tied > 0, room / np.where(tied > 0, tied, 1), room > -1e-9)
        calls.append(share.clip(0, 1))
    return np.concatenate(calls, axis=1)
