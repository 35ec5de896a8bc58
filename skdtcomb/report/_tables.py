"""A report's DataFrames. The first level of each index is the sample."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from .._evaluation import (
    COMBINATION,
    HELD_OUT,
    Inference,
    Performance,
    class_labels,
)
from .._numerics.glm import fit_logistic
from ..metrics import SIGNS, Intervals, all_measures, brier_decomposition
from ..rules import criterion_text, own_criterion
from ._study import Study, finite_logit

_MOST_PAIRED_MARKERS = 10
_INFERENCE = Inference._fields[1:]


def _rules(study: Study) -> Iterator[tuple[tuple[str, str], Performance]]:
    for panel in study.panels:
        for name, rule in panel.items():
            yield (rule.sample, name), rule


def _frame(rows: dict[Any, Any], levels: list[str], columns: list[str]) -> pd.DataFrame:
    # Levels in order of appearance keep the index sorted, so that lookups never warn.
    keys = np.array(list(rows), dtype=object).reshape(len(rows), len(levels))
    codes, uniques = zip(*map(pd.factorize, keys.T), strict=True)
    index = pd.MultiIndex(uniques, codes, names=levels)
    return pd.DataFrame(
        np.reshape(list(rows.values()), (-1, len(columns))), index, columns
    )


def auc_table(study: Study) -> pd.DataFrame:
    """Tabulate each AUC with its interval and its test against 0.5."""
    level = study.settings.confidence_level
    rows = {key: rule.auc_test(level) for key, rule in _rules(study)}
    return _frame(rows, ["sample", "name"], ["auc", *_INFERENCE])


def comparisons(study: Study) -> pd.DataFrame:
    """Compare the combination with each marker, and the best markers in pairs."""
    rows, level = {}, study.settings.confidence_level
    for panel in study.panels:
        markers = list(islice(panel, 1, None))
        pairs = [(COMBINATION, marker) for marker in markers]
        for pair in [*pairs, *combinations(markers[:_MOST_PAIRED_MARKERS], 2)]:
            first, second = panel[pair[0]].paired_with(panel[pair[1]])
            aucs = first.area(), second.area()
            rows[first.sample, *pair] = [*aucs, *first.auc_gain(second, level)]
    columns = ["first_auc", "second_auc", "difference", *_INFERENCE]
    return _frame(rows, ["sample", "first", "second"], columns)


def cutoffs(study: Study) -> pd.DataFrame:
    """Tabulate the final rule of the combination and of each marker."""
    output = next(iter(study.scores.values())).output
    own = own_criterion(study.model)
    cutoff = np.nan if output.cutoff is None else output.cutoff
    rows = {COMBINATION: (output.direction, cutoff, criterion_text(own))}
    for name, rule in study.baselines.markers.items():
        rows[name] = (
            rule.direction,
            rule.threshold,
            criterion_text(study.baselines.criterion),
        )
    index = pd.Index(rows, name="name")
    return pd.DataFrame(rows.values(), index, ["direction", "cutoff", "criterion"])


def confusion_table(study: Study) -> pd.DataFrame:
    """Tabulate the cells of each 2x2 table."""
    rows = {key: rule.cells() for key, rule in _rules(study)}
    table = _frame(rows, ["sample", "name"], ["tp", "fp", "tn", "fn"])
    return table if (table.to_numpy() % 1).any() else table.astype(np.int64)


def accuracy_table(study: Study, prevalence: float | None = None) -> pd.DataFrame:
    """Tabulate the 18 measures, or with a prevalence the predictive values."""
    rows = {}
    for key, rule in _rules(study):
        level = rule.level(study.settings.confidence_level)
        intervals = Intervals("exact", level, prevalence, fill_limits=True)
        # Fewer effective subjects widen every interval and change no estimate.
        effect = rule.rate_effect(study.settings.confidence_level)
        measures = all_measures(intervals, *rule.cells() / effect)
        if prevalence is not None:
            measures = {name: measures[name] for name in ("ppv", "npv")}
        elif study.cohort.groups is None:  # no rule has a part in the prevalence
            measures["true_prevalence"] = intervals.proportion(
                *rule.folds.class_sizes()
            )
        for name, values in measures.items():
            valid = rule.sample == HELD_OUT
            rows[*key, name] = values if valid else [values[0], np.nan, np.nan]
    return _frame(rows, ["sample", "name", "measure"], ["estimate", "low", "high"])


def calibration(study: Study) -> pd.DataFrame | None:
    """Tabulate the Brier score with its parts, and the calibration slope."""
    rows = {}
    for sample, (_, positive, output) in study.scores.items():
        if (risk := output.probability) is None:
            return None
        parts = asdict(brier_decomposition(positive, risk))
        del parts["spiegelhalter_z"]  # not normal for rows that trained a model
        linked = finite_logit(risk)
        slope, cases, controls = np.nan, linked[positive], linked[~positive]
        if cases.min() < controls.max() and controls.min() < cases.max():
            slope = fit_logistic(linked[:, None], positive, np.ones(len(risk)))[0][0]
        rows[sample] = parts | {"calibration_slope": slope}
    return pd.DataFrame(rows.values(), pd.Index(rows, name="sample"))


def roc_coordinates(study: Study) -> pd.DataFrame:
    """Tabulate the points of every ROC curve, with cut-offs in each score's units."""
    parts = {}
    for (sample, name), rule in _rules(study):
        curve, output = rule.curve(), None
        if name == COMBINATION:
            output = study.scores[sample].output
        cutoff = (
            SIGNS[(output or study.baselines.markers[name]).direction]
            * curve.cutoff.array
        )
        if not rule.folds.is_whole:
            cutoff = np.nan  # each fold has its own
        elif output:
            # The curve ranks rows by the decision function, which the score follows.
            _, rows = np.unique(output.prediction.score, return_index=True)
            cutoff[1:] = output.score[rows[::-1]]
        columns = {"sensitivity": curve.tpr, "specificity": 1 - curve.fpr}
        parts[sample, name] = pd.DataFrame({"cutoff": cutoff, **columns})
    return _stack(parts, ["sample", "name", "point"])


def scores(study: Study) -> pd.DataFrame:
    """Tabulate the combination's score and call for each row."""
    labels = pd.Index(class_labels(study.cohort))
    parts = {}
    for sample, (rows, positive, output) in study.scores.items():
        columns = {
            "label": labels.take(positive.view(np.int8)),
            "score": output.score,
            "call": labels.take(output.prediction.called.view(np.int8)),
        }
        parts[(sample,)] = pd.DataFrame(columns, rows)
    return _stack(parts, ["sample", "row"])


def _stack(parts: dict[Any, pd.DataFrame], levels: list[str]) -> pd.DataFrame:
    keys = _frame(dict.fromkeys(parts, 0), levels[:-1], [""]).index
    sizes = [len(part) for part in parts.values()]
    table = pd.concat(parts.values())
    last = table.index.to_numpy()
    table.index = pd.MultiIndex(
        [*keys.levels, np.arange(last.max() + 1)],
        [*(codes.repeat(sizes) for codes in keys.codes), last],
        names=levels,
    )
    return table
