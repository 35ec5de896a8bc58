"""The model table: odds ratios with tests, or how stable the weights are."""

import warnings
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone

from .._evaluation import MarkerTable
from .._numerics import Floats
from .._resampling import Cohort
from ..combiners import LogisticCombiner
from ..plot import MarkerCurveDisplay
from ..rules import Rule, Sum, Values, unwrap, used_columns
from ._section import (
    BLANK,
    Figure,
    NoFigureError,
    Section,
    Table,
    pvalue_text,
    significant,
    with_limits,
)
from ._terms import INTERCEPT, Term, terms_of

_MOST_SHOWN = 15
# Rows times squared terms. Past this the refits take seconds, and Wald's limits serve.
_MOST_REFITTED = 1_000_000
_NO_CURVES = "Only a readable AutoCombiner or a PanelCombiner is a sum of curves."


class Model(Section):
    """The terms of a rule that is a sum."""

    tables = ("coefficients",)
    figures = ("marker_curves",)
    why_not = _NO_CURVES

    def applies(self) -> bool:
        return self.study.rule is not None and len(self._terms) > 1

    @cached_property
    def _terms(self) -> dict[str, Term]:
        return self._terms_of(self.study.rule)

    @staticmethod
    def _terms_of(rule: Rule | str | None) -> dict[str, Term]:
        return terms_of(rule, rule.markers) if isinstance(rule, Rule) else {}

    def sheet(self, name: str) -> pd.DataFrame:
        rule: Any = self.study.rule
        shown = terms_of(rule, list(map(self.names.marker, rule.markers)))
        return self.coefficients.set_axis(pd.Index(shown, name="term"))

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each term's weight, with its inference or with its spread over the folds."""
        terms = self._terms
        table = self._inference()
        if table is not None:
            return table
        weights = [t.weight if t.is_plain else np.nan for t in terms.values()]
        table = pd.DataFrame({"coef": weights}, pd.Index(terms, name="term"))
        if self._is_logit:
            table["odds_ratio"] = np.exp(table.coef.clip(-700, 700)).iloc[1:]
        if folds := list(map(self._terms_of, self.study.fold_rules)):
            absent = Term(0, None)
            each = np.array(
                [[own.get(key, absent).weight for own in folds] for key in terms]
            )
            is_plain = table.coef.notna()
            table["fold_low"] = np.where(is_plain, each.min(axis=1), np.nan)
            table["fold_high"] = np.where(is_plain, each.max(axis=1), np.nan)
            table["share_used"] = np.where(
                is_plain, (each != 0).mean(axis=1), self._shares_read()
            )
            agrees = np.sign(each) == np.sign(weights)[:, None]
            table["share_same_sign"] = np.where(is_plain, agrees.mean(axis=1), np.nan)
        return table

    def _shares_read(self) -> list[float]:
        """Return the share of folds that read each term's markers, in any shape."""
        rule: Any = self.study.rule
        read = [set(getattr(own, "markers", ())) for own in self.study.fold_rules]
        needed = (
            {rule.markers[j] for j in used_columns(term.expression or Sum((), ()))}
            for term in self._terms.values()
        )
        return [float(np.mean([own <= each for each in read])) for own in needed]

    @property
    def _is_logit(self) -> bool:
        return self.study.rule.definition.link == "logit"  # type: ignore[union-attr]

    def _inference(self) -> pd.DataFrame | None:
        """Refit a plain logistic model in the user's units, and summarise it.

        Tests hold only if the labels did nothing but fit these weights to these rows.
        """
        study, (intercept, *terms) = self.study, self._terms.values()
        steps, core = unwrap(study.model, deep=True)
        if (
            (training := study.training) is None
            or type(core) is not LogisticCombiner
            or hasattr(study.model, "best_estimator_")
            or any(hasattr(step, "get_support") for step in steps)
            or any(term.expression is None for term in terms)
            or training.weights is not None
            or study.folds.few_groups
            or (training.groups is None and study.cohort.groups is not None)
        ):
            return None
        design = self._design(training, steps)
        if not np.isfinite(design).all():
            return None
        rows: Any = design, training.positive
        with warnings.catch_warnings(action="ignore"):  # the real fit has warned
            refit = LogisticCombiner(firth=core.firth).fit(*rows)
        risk = expit(design @ [term.weight for term in terms] + intercept.weight)
        if not np.allclose(risk, refit.predict_proba(design)[:, 1], atol=1e-4):
            return None  # as after a sampler, or with weights
        if training.groups is None and design.size * design.shape[1] > _MOST_REFITTED:
            rows = ()
        table = refit.summary(
            *rows, groups=training.groups, confidence_level=self.level
        )
        return table.set_axis(pd.Index(self._terms, name="term"))

    def _design(self, training: Cohort, steps: list[Any]) -> Floats:
        """Compute the terms for the training rows, as the combiner was given them."""
        rule: Any = self.study.rule
        table = MarkerTable(training.X, [])
        own = list(map(table.cells, self.study.rule_columns(table.labels)))
        values = Values.of_columns(own, rule.markers, len(training.y))
        terms: Any = list(self._terms.values())[1:]
        design = np.column_stack([values.evaluate(term.expression) for term in terms])
        if not steps:
            return design
        # An encoder may fill blanks in training otherwise than the rule does later.
        # The terms are linear in its output, so that difference carries over.
        applied = trained = training.X
        for step in steps:
            applied = step.transform(applied)
            trained = clone(step).fit_transform(trained, training.y)
        applied, trained = (
            np.asarray(each.toarray() if sparse.issparse(each) else each, float)
            for each in (applied, trained)
        )
        if applied.shape != trained.shape or np.array_equal(applied, trained):
            return design
        centred = applied - applied.mean(axis=0)
        return (
            design
            + (trained - applied) @ np.linalg.lstsq(centred, design, rcond=None)[0]
        )

    def blocks(self) -> Iterator[Table]:
        table = self.sheet("coefficients")
        build = self._tested if "pvalue" in table else self._untested
        terms = table.iloc[1:]
        if terms.coef.notna().any() or np.min(terms.get("share_used", 1)) < 1:
            built = build(table if self._is_logit else table.drop(INTERCEPT))
            yield built._replace(extra=len(table) > 1 + _MOST_SHOWN)

    def draw_marker_curves(self, sample: str) -> Figure:
        model, name = self.study.model, self.names.marker
        if not getattr(unwrap(model, deep=True)[1], "readable", True):
            raise NoFigureError(_NO_CURVES)
        try:
            own = MarkerCurveDisplay._of(model)
        except (TypeError, ValueError) as error:
            raise NoFigureError(str(error)) from error
        curves = own.curves.assign(marker=own.curves.marker.map(name))
        display = MarkerCurveDisplay(curves, tuple(map(name, own.categorical)))
        caption = "What each marker adds to the final rule's log odds. A blank adds 0."
        if (n := curves.marker.nunique()) < len(self.study.used_columns):
            caption += f" The {n} most important are shown."
        return Figure(display, "Marker curves", caption)

    def _tested(self, table: pd.DataFrame) -> Table:
        rows = [
            [
                row.Index,
                significant(row.coef),
                _odds_text(row.odds_ratio, row.odds_ratio_low, row.odds_ratio_high),
                pvalue_text(row.pvalue),
            ]
            for row in table.itertuples()
        ]
        rows[0][2:] = BLANK, BLANK
        header = ["", "Coefficient", f"Odds ratio ({self.interval_name})", "p"]
        note = f"Odds ratios are per unit of each term. {table.attrs['note']}"
        return Table("Logistic model", header, rows, note)

    def _untested(self, table: pd.DataFrame) -> Table:
        if (shapes := table.drop(INTERCEPT, errors="ignore")).coef.isna().all():
            rows = [
                [key[2:-1], f"{share:.0%}"] for key, share in shapes.share_used.items()
            ]
            return Table("Markers chosen in the folds", ["", "Folds that use it"], rows)
        columns = {"": table.index, "Weight": map(significant, table.coef)}
        if "odds_ratio" in table:
            columns["Odds ratio"] = map(_odds_text, table.odds_ratio)
        note = "Weights are per unit of each term."
        if "fold_low" in table:
            columns["Range over folds"] = (
                BLANK if np.isnan(low) else f"{significant(low)} to {significant(high)}"
                for low, high in zip(table.fold_low, table.fold_high, strict=True)
            )
            columns["Folds that use it"] = (
                f"{share:.0%}" for share in table.share_used
            )
            note += (
                " Tests and intervals would not hold for this fit, so the table shows "
                "how the weights vary as rows are left out. Folds share most of their "
                "rows, so another study would differ more."
            )
        if table.coef.isna().any():
            note += " f() is a shape that was fitted, and has no one weight."
        rows = list(map(list, zip(*columns.values(), strict=True)))
        return Table("Terms of the score", list(columns), rows, note)


def _odds_text(ratio: float, low: float = np.nan, high: float = np.nan) -> str:
    """Write an odds ratio in enough digits to tell it and its limits from 1."""
    if np.isnan(ratio):
        return BLANK
    gap = np.nanmax(np.abs(np.array([ratio, low, high]) - 1))
    if not 0 < gap < 0.5:
        return with_limits(ratio, low, high, write=significant)
    decimals = min(1 - int(np.floor(np.log10(gap))), 8)
    return with_limits(ratio, low, high, write=partial("{1:.{0}f}".format, decimals))
