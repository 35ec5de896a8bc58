"""What a report says, in a form that both the text and the page are set from."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._evaluation import APPARENT, COMBINATION, HELD_OUT, class_labels
from ..rules import number_text, unwrap
from ._study import Study

_SAMPLES = {HELD_OUT: "Held out", APPARENT: "Apparent"}
_MEASURES = {
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "positive_lr": "Positive likelihood ratio",
    "negative_lr": "Negative likelihood ratio",
    "odds_ratio": "Diagnostic odds ratio",
    "youden": "Youden's index",
    "true_prevalence": "Prevalence",
    "apparent_prevalence": "Share testing positive",
}
_CALIBRATION = {
    "brier": "Brier score",
    "uncertainty": "Brier score of the prevalence alone",
    "bias": "Mean predicted minus observed risk",
    "calibration_slope": "Calibration slope",
}
_MOST_NAMED = 5
_MOST_PAIRED = 3
_BLANK = "-"


class Table(NamedTuple):
    """Text cells, with the rows' names first. The page folds an `extra` table away."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    extra: bool = False


class Section(NamedTuple):
    """A heading with what stands under it."""

    heading: str
    tables: list[Table]
    figures: tuple[str, ...] = ()
    formula: str = ""


def summary(study: Study) -> list[str]:
    """Say what was assessed, on whom and how."""
    control, case = class_labels(study.cohort)
    n, cases = len(study.cohort.y), int(study.cohort.positive.sum())
    groups = study.cohort.groups
    grouped = "" if groups is None else f" in {groups.max() + 1:,} groups"
    lines = [
        f"{n:,} rows{grouped}: {cases:,} cases (label {case}) and "
        f"{n - cases:,} controls (label {control}).",
        study.design,
    ]
    baselines = study.baselines
    if baselines.screening > 1:
        lines.append(
            f"The best {len(baselines.markers)} of {baselines.n_usable:,} markers are "
            "shown alone; max_markers=None shows all."
        )
    if any(rule.screening > 1 for rule in study.panels[0].values()):
        lines[-1] += (
            " Choosing markers on the same rows flatters their estimates; their "
            "intervals and p-values allow for it."
        )
    reasons: dict[str, list[str]] = {}
    for name, reason in baselines.left_out.items():
        reasons.setdefault(reason, []).append(name)
    for reason, names in list(reasons.items())[:_MOST_NAMED]:
        more = len(names) - _MOST_NAMED
        listed = ", ".join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
        lines.append(f"Not assessed alone: {listed}. {reason}")
    return lines


def sections(report: Any, study: Study) -> Iterator[Section]:
    """Lay out a `DiagnosticReport`, with held-out figures before apparent ones."""
    level = f"{100 * study.settings.confidence_level:g}% CI"
    yield Section("Discrimination", list(_discrimination(report, level)), ("roc",))
    yield Section(
        "Rule",
        [_cutoffs(report.cutoffs, study)],
        ("distribution", "trade_off", "boundary"),
        report.formula or "",
    )
    yield Section("Accuracy at the cut-off", list(_accuracy(report, study, level)))
    tables = [] if report.calibration is None else [_calibration(report.calibration)]
    heading = "Calibration and net benefit" if tables else "Net benefit"
    yield Section(heading, tables, ("calibration", "decision_curve"))


def _discrimination(report: Any, level: str) -> Iterator[Table]:
    yield _beside(
        "Area under the ROC curve (AUC)",
        report.auc_table.rename(columns={"auc": "estimate"}),
        level,
        note="p tests the AUC against 0.5.",
    )
    pairs = report.comparisons.rename(columns={"difference": "estimate"})
    if len(report.cutoffs) > 1 + _MOST_PAIRED:
        pairs = pairs[pairs.index.get_level_values("first") == COMBINATION]
    if len(pairs):
        yield _beside(
            "Differences in AUC",
            pairs,
            level,
            " minus ".join,
            "The combination is never tested on the rows that it was fitted to.",
        )


def _cutoffs(table: pd.DataFrame, study: Study) -> Table:
    rows = []
    for name, direction, cutoff, criterion in table.itertuples():
        sign = ">=" if direction == "higher" else "<="
        # Enough digits to leave every row on its side.
        if name == COMBINATION:
            values = list(study.scores.values())[-1].output.score
        else:
            values = study.baselines.markers[name].values
        tolerance = 0.99 * np.fmin.reduce(np.abs(values - cutoff))
        text = (
            _BLANK if np.isnan(cutoff) else f"{sign} {number_text(cutoff, tolerance)}"
        )
        rows.append([name, text, criterion])
    score = next(iter(study.scores.values())).output.score_name.lower()
    note = f"The combination's cut-off applies to its {score}."
    if steps := unwrap(study.model)[0]:
        names = ", ".join(type(step).__name__ for step in steps)
        note += f" Its inputs are the columns as they leave {names}."
    return Table("Cut-offs", ["", "Positive if", "Criterion"], rows, note)


def _accuracy(report: Any, study: Study, level: str) -> Iterator[Table]:
    counts = [
        [name, _SAMPLES[sample], *(f"{cell:,.1f}".removesuffix(".0") for cell in cells)]
        for (sample, name), *cells in report.confusion_table.itertuples()
    ]
    yield Table(
        "Calls against the true class",
        ["", "Figures", "TP", "FP", "TN", "FN"],
        counts,
        "True and false positives (TP, FP) and negatives (TN, FN).",
    )
    measures = report.accuracy_table
    if study.baselines.markers:
        for measure in "sensitivity", "specificity":
            part = measures.xs(measure, level="measure")
            yield _beside(measure.capitalize(), part, level)
    if prevalence := study.settings.prevalence:
        yield _beside(
            f"Predictive values at a prevalence of {100 * prevalence:g}%",
            report.predictive_values,
            level,
            lambda key: f"{key[0]}, {key[1].upper()}",
        )
    for name in list(report.cutoffs.index)[: 1 + _MOST_NAMED]:
        table = _beside(
            f"All measures: {name}",
            measures.xs(name, level="name"),
            level,
            lambda key: _MEASURES.get(key[0], key[0].replace("_", " ").capitalize()),
            "Predictive values are at the prevalence of these rows.",
        )
        yield table._replace(extra=name != COMBINATION)


def _calibration(table: pd.DataFrame) -> Table:
    rows = [[text, *map(_number, table[key])] for key, text in _CALIBRATION.items()]
    return Table(
        "Probabilities of the combination",
        ["", *(_SAMPLES[sample] for sample in table.index)],
        rows,
        "A lower Brier score is better. A slope below 1 means too extreme risks.",
    )


def _beside(
    caption: str,
    table: pd.DataFrame,
    level: str,
    name_of: Callable[[Any], str] = "".join,
    note: str = "",
) -> Table:
    """Set the samples side by side, with their intervals and a row's first test."""
    cells: dict[Any, dict[tuple[str, str], str]] = {}
    for row in table.itertuples():
        sample, *key = row.Index
        leads, text = tuple(key) not in cells, _number(row.estimate)
        own = cells.setdefault(tuple(key), {})
        if not np.isnan(row.low):
            text += f" ({_number(row.low)} to {_number(row.high)})"
        own[sample, "estimate"] = text
        if leads and not np.isnan(pvalue := getattr(row, "pvalue", np.nan)):
            own[sample, "p"] = "<0.001" if pvalue < 0.001 else f"{pvalue:.3f}"
    header, columns = [""], []
    for sample, title in _SAMPLES.items():
        for part in "estimate", "p":
            column = [own.get((sample, part), _BLANK) for own in cells.values()]
            if any((sample, part) in own for own in cells.values()):
                limits = f" ({level})" if any("(" in cell for cell in column) else ""
                header.append(title + limits if part == "estimate" else "p")
                columns.append(column)
    rows = [list(row) for row in zip(map(name_of, cells), *columns, strict=True)]
    return Table(caption, header, rows, note)


def _number(value: float) -> str:
    if np.isnan(value):
        return _BLANK
    decimals = 3 if abs(value) <= 1.0005 else 2 if abs(value) < 100 else 0
    return f"{value:z.{decimals}f}"
