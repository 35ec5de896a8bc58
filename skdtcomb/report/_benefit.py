"""Decision curves, in which the combination and its markers are treated alike."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import logit

from .._evaluation import COMBINATION, HELD_OUT, Performance, risk_thresholds
from .._numerics import Floats
from ..exceptions import DirectionWarning
from ..metrics import net_benefit
from ..plot import DecisionCurveDisplay
from ._risks import model_odds, moved, prevalence_of, tested
from ._section import Figure, Section


class Benefit(Section):
    """Whether acting on each rule does more good than harm."""

    figures = ("decision_curve",)

    @property
    def heading(self) -> str:  # type: ignore[override]
        return "" if self._has_risks else "Net benefit"

    @property
    def _has_risks(self) -> bool:
        return self.study.output.probability is not None

    def draw_decision_curve(self, sample: str) -> Figure:
        study, panel = self.study, self.study.panel(sample)
        stated = study.settings.prevalence
        prevalence = stated or prevalence_of(panel[COMBINATION].folds)
        tables = {
            text: self._curve(name, panel[name], sample, prevalence)
            for name, text in study.curves(sample).items()
        }
        title, caption = "Decision curves", "Each rule is applied at its cut-off."
        if self._has_risks:
            caption = "Those whose risk reaches the threshold are treated."
            if len(tables) > 1:
                caption += " A marker's risks come from a logistic model of it alone."
        n_rows = panel[COMBINATION].folds.seen.sum()
        if any(panel[name].folds.seen.sum() < n_rows for name in study.curves(sample)):
            caption += " A curve with an n is of fewer patients, so compare it loosely."
        if stated:
            title += f" at a prevalence of {study.prevalence_text}"
            caption += " Risks are carried to the stated prevalence." * self._has_risks
        return Figure(DecisionCurveDisplay(tables), self.title(title, sample), caption)

    def _curve(
        self, name: str, rule: Performance, sample: str, prevalence: float
    ) -> pd.DataFrame:
        positive, called = rule.calls()
        risk = called.astype(np.float64)
        if self._has_risks:
            risks = self._own_risks if name == COMBINATION else self._marker_risks
            risk = risks(name, rule, sample)
        with warnings.catch_warnings(action="ignore", category=DirectionWarning):
            return net_benefit(
                positive,
                risk,
                risk_thresholds(prevalence),
                prevalence=prevalence,
                sample_weight=rule.folds.weights_of(rule.folds.tested),
            )

    def _own_risks(self, name: str, rule: Performance, sample: str) -> Floats:
        study = self.study
        is_main = rule is study.combination
        risk = tested(rule.folds, study.risks) if is_main else study.scores[sample].risk
        stated = study.settings.prevalence
        return moved(risk, model_odds(study), stated) if stated else risk

    def _marker_risks(self, name: str, rule: Performance, sample: str) -> Floats:
        study, baselines = self.study, self.study.baselines
        if not rule.folds.is_whole:
            risks = baselines.risks(name, rule.folds)
        else:
            is_new = study.is_external and sample == HELD_OUT
            risks = baselines.risks(name, cohort=study.cohort if is_new else None)
        # Those who have the marker can hold another share of cases than all rows do.
        trained = study.panels[-1]
        target = study.settings.prevalence or prevalence_of(trained[COMBINATION].folds)
        odds = float(logit(prevalence_of(trained[name].folds)))
        return np.asarray(moved(tested(rule.folds, risks), odds, target))
