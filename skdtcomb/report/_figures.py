"""A report's figures, as displays that are yet to be drawn."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._evaluation import (
    COMBINATION,
    HELD_OUT,
    Performance,
    calibration_table,
    class_labels,
    marker_names,
    trade_off,
)
from ..metrics import net_benefit
from ..plot import (
    BoundaryDisplay,
    CalibrationCurveDisplay,
    DecisionCurveDisplay,
    Display,
    ROCDisplay,
    ScoreDistributionDisplay,
    TradeOffDisplay,
)
from ._study import Study

_MOST_CURVES = 6


def build(study: Study, figure: str, sample: str) -> Display:
    """Compute a figure, or raise a ValueError that says why this study has none."""
    return _BUILDERS[figure](study, sample)


def title(study: Study, figure: str, sample: str) -> str:
    """Name a figure, and say whether it is held out."""
    if figure == "boundary":
        return "Decision boundary of the final rule"
    name, prevalence = TITLES[figure], study.settings.prevalence
    if figure == "decision_curve" and prevalence:
        name += f" at a prevalence of {100 * prevalence:g}%"
    return f"{name}, {'held out' if sample == HELD_OUT else 'apparent'}"


def _panel(study: Study, sample: str) -> dict[str, Performance]:
    """Map legend texts to the rules to draw on a sample's rows."""
    panel = next(each for each in study.panels if each[COMBINATION].sample == sample)
    return {
        name if rule.sample == sample else f"{name} (apparent)": rule
        for name, rule in islice(panel.items(), _MOST_CURVES)
    }


def _roc(study: Study, sample: str) -> Display:
    panel = _panel(study, sample)
    return ROCDisplay._of(panel, study.settings.confidence_level, list(panel))


def _distribution(study: Study, sample: str) -> Display:
    _, positive, output = study.scores[sample]
    control, case = class_labels(study.cohort)
    scores = {control: output.score[~positive], case: output.score[positive]}
    return ScoreDistributionDisplay(scores, output.cutoff, output.score_name)


def _trade_off(study: Study, sample: str) -> Display:
    _, positive, output = study.scores[sample]
    level = widened = None
    if sample == HELD_OUT:
        level = study.settings.confidence_level
        widened = study.panels[0][COMBINATION].wilson_level(level)
    tables = trade_off(
        positive, output.score, None, output.direction, "neural", 0.95, widened
    )
    return TradeOffDisplay(*tables, output.cutoff, output.score_name, level)


def _boundary(study: Study, sample: str) -> Display:
    if len(marker_names(study.cohort.X)) != 2:
        raise ValueError(
            "A boundary is drawn over two markers, and X does not have exactly two "
            "columns. For other rules, draw 'distribution'."
        )
    return BoundaryDisplay._of(study.model, study.cohort)


def _calibration(study: Study, sample: str) -> Display:
    _, positive, output = study.scores[sample]
    if output.probability is None:
        raise ValueError("The estimator gives no probabilities to calibrate.")
    level = study.settings.confidence_level
    table = calibration_table(positive, output.probability, level)
    if sample != HELD_OUT or study.cohort.groups is not None:
        table = table.assign(low=np.nan, high=np.nan)  # they would not hold
    return CalibrationCurveDisplay(table)


def _decision_curve(study: Study, sample: str) -> Display:
    prevalence = study.settings.prevalence
    panel = _panel(study, sample)
    tests: dict[str, Any] = {text: rule.calls() for text, rule in panel.items()}
    _, positive, output = study.scores[sample]
    if (risk := output.probability) is not None:
        if prevalence is not None:
            # The model's odds are those of its training rows' prevalence.
            trained = list(study.scores.values())[-1].positive.mean()
            risk = expit(logit(risk) + logit(prevalence) - logit(trained))
        tests[COMBINATION] = positive, risk
    return DecisionCurveDisplay(
        {
            text: net_benefit(*test, prevalence=prevalence)
            for text, test in tests.items()
        }
    )


_BUILDERS: dict[str, Callable[[Study, str], Display]] = {
    "roc": _roc,
    "distribution": _distribution,
    "trade_off": _trade_off,
    "boundary": _boundary,
    "calibration": _calibration,
    "decision_curve": _decision_curve,
}
TITLES = {
    "roc": "ROC curves",
    "distribution": "Scores by class",
    "trade_off": "Sensitivity and specificity by cut-off",
    "boundary": "Decision boundary",
    "calibration": "Calibration",
    "decision_curve": "Decision curves",
}
