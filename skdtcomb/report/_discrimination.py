"""AUCs of the combination and its markers, their differences, and the ROC curves."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from .._evaluation import COMBINATION, Inference
from ..metrics import SIGNS
from ..plot import ROCDisplay
from ._section import Block, Figure, Section, frame, in_words, paragraphs, stack

_MOST_PAIRED = 10
_MOST_PAIRS_SHOWN = 3
_MOST_NAMED = 5
_POINT = pd.Index(["cutoff", "sensitivity", "specificity"])
_INFERENCE = Inference._fields[1:]


class Discrimination(Section):
    """How well each score ranks cases above controls."""

    heading = "Discrimination"
    tables = ("auc_table", "comparisons", "roc_coordinates")
    figures = ("roc",)

    @cached_property
    def auc_table(self) -> pd.DataFrame:
        """Each AUC with its interval and its test against 0.5."""
        rows = {key: rule.auc_test(self.level) for key, rule in self.study.rules()}
        return frame(rows, ["sample", "name"], ["auc", *_INFERENCE])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The combination against each marker, and the best markers in pairs."""
        rows = {}
        for panel in self.study.panels:
            markers = list(panel)[1:]
            pairs = [(COMBINATION, marker) for marker in markers]
            for pair in [*pairs, *combinations(markers[:_MOST_PAIRED], 2)]:
                with contextlib.suppress(ValueError):  # no patient has both markers
                    first, second = panel[pair[0]].paired_with(panel[pair[1]])
                    gain = first.auc_gain(second, self.level)
                    rows[first.sample, *pair] = [first.area(), second.area(), *gain]
        columns = ["first_auc", "second_auc", "difference", *_INFERENCE]
        return frame(rows, ["sample", "first", "second"], columns)

    @cached_property
    def roc_coordinates(self) -> pd.DataFrame:
        """The points of every ROC curve, with cut-offs in each score's units."""
        study, parts = self.study, {}
        for (sample, name), rule in study.rules():
            cutoff, fpr, tpr = rule.curve().to_numpy().T
            if not rule.folds.is_whole:
                cutoff = np.full(len(fpr), np.nan)  # each fold has its own
            elif name == COMBINATION:
                # The curve ranks by the decision function, which the score follows.
                output = study.scores[sample].output
                _, rows = np.unique(output.prediction.score, return_index=True)
                start = SIGNS[output.direction] * np.inf
                cutoff = np.append(start, output.score[rows[::-1]])
            else:
                sign = SIGNS[study.baselines.markers[name].direction]
                cutoff = sign * cutoff
            points = np.column_stack([cutoff, tpr, 1 - fpr])
            parts[sample, name] = pd.DataFrame(points, columns=_POINT, copy=False)
        return stack(parts, ["sample", "name", "point"])

    def blocks(self) -> Iterator[Block]:
        name = self.names.marker
        yield self.beside(
            "Area under the ROC curve (AUC)",
            self.auc_table.rename(columns={"auc": "estimate"}),
            name,
            " ".join(["p tests the AUC against 0.5.", *self._notes()]),
        )
        pairs = self.comparisons.rename(columns={"difference": "estimate"})
        if len(self.study.baselines.markers) > _MOST_PAIRS_SHOWN:
            pairs = pairs[pairs.index.get_level_values("first") == COMBINATION]
        if len(pairs):
            yield self.beside(
                "Differences in AUC",
                pairs,
                lambda first, second: f"{name(first)} minus {name(second)}",
                "Each is on the patients who have both. The combination is never "
                "tested on the rows that it was fitted to.",
            )
        reasons: dict[str, list[str]] = {}
        for marker, reason in self.study.baselines.left_out.items():
            reasons.setdefault(reason, []).append(name(marker))
        yield from paragraphs(
            *(
                f"Not assessed alone: {in_words(markers, _MOST_NAMED)}. {reason}"
                for reason, markers in list(reasons.items())[:_MOST_NAMED]
            )
        )

    def _notes(self) -> Iterator[str]:
        study, baselines = self.study, self.study.baselines
        total, panel = study.folds.seen.sum(), study.panels[0]
        sizes = {name: rule.folds.seen.sum() for name, rule in panel.items()}
        partial = [
            f"{self.names.marker(k)} on {n:,}" for k, n in sizes.items() if n < total
        ]
        if partial:
            yield (
                f"A marker with blanks is assessed on those of the {total:,} rows that "
                f"have it: {in_words(partial)}."
            )
        if baselines.n_usable > len(baselines.markers) > 0:
            yield (
                f"The best {min(baselines.limit or np.inf, len(baselines.markers))} of "
                f"{baselines.n_usable:,} markers are shown"
                + ", with those that the rule uses"
                * (len(baselines.markers) > (baselines.limit or np.inf))
                + "."
            )
        if any(rule.screening > 1 for rule in panel.values()):
            yield (
                "Ranking markers on the same rows flatters the first ones, so their "
                "own intervals are wider and their p-values larger."
            )

    def draw_roc(self, sample: str) -> Figure:
        study, panel = self.study, self.study.panel(sample)
        rules = {text: panel[name] for name, text in study.curves(sample).items()}
        caption = "Dots are the sensitivity and specificity at each cut-off."
        if not panel[COMBINATION].folds.is_whole:
            caption += (
                " Curves are averaged over folds, each with its own cut-off, so a dot "
                "can lie off its curve."
            )
        display = ROCDisplay._of(rules, self.level, list(rules))
        return Figure(display, self.title("ROC curves", sample), caption)
