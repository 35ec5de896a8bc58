"""The rule: its formula, its cut-off, and the figures of its score."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from .._evaluation import (
    APPARENT,
    COMBINATION,
    HELD_OUT,
    class_labels,
    marker_names,
    trade_off,
)
from .._numerics import lowest_equal
from .._validation import as_table
from ..cutoffs import InconclusiveRange
from ..metrics import SIGNS
from ..plot import BoundaryDisplay, ScoreDistributionDisplay, TradeOffDisplay
from ..rules import ZONES, criterion_text, own_criterion
from ._section import (
    BLANK,
    Block,
    Code,
    Figure,
    NoFigureError,
    Section,
    Table,
    percent,
    stack,
)
from ._zones import own_range, zones_text

_AIM = 0.95


class TheRule(Section):
    """What a reader needs in order to apply the rule."""

    heading = "Rule"
    tables = ("cutoffs", "scores")
    figures = ("distribution", "trade_off", "boundary")

    @cached_property
    def cutoffs(self) -> pd.DataFrame:
        """The final rule of the combination and of each marker."""
        output, baselines = self.study.output, self.study.baselines
        cutoff = np.nan if output.cutoff is None else output.cutoff
        own = criterion_text(own_criterion(self.study.model))
        rows = {COMBINATION: (output.direction, cutoff, own)}
        for name, rule in baselines.markers.items():
            rows[name] = (
                rule.direction,
                rule.threshold,
                criterion_text(baselines.criterion),
            )
        index = pd.Index(rows, name="name")
        return pd.DataFrame(rows.values(), index, ["direction", "cutoff", "criterion"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The combination's score and call for each row."""
        labels, parts = pd.Index(class_labels(self.study.cohort)), {}
        for sample, (rows, positive, output, _) in self.study.scores.items():
            columns = {
                "label": labels.take(positive.view(np.int8)),
                "score": output.score,
                "call": labels.take(output.prediction.called.view(np.int8)),
            }
            if output.ruled_in is not None:
                columns["zone"] = ZONES[
                    output.prediction.called * (1 + output.ruled_in)
                ]
            parts[(sample,)] = pd.DataFrame(columns, rows)
        return stack(parts, ["sample", "row"])

    def blocks(self) -> Iterator[Block]:
        study = self.study
        if study.rule is None:
            yield f"The rule has no formula. {study.why_no_rule}"
        else:
            yield Code("Formula", self.report.formula, study.rule.formula(digits=5))
        rows = [
            [self.names.marker(name), self._positive_if(name, direction), criterion]
            for name, direction, _, criterion in self.cutoffs.itertuples()
        ]
        score = study.output.score_name.lower()
        note = f"The combination's cut-off applies to its {score}."
        if study.output.rule_in_cutoff is not None:
            note = f"The combination {zones_text(study)}. The table is of ruling out."
        yield Table("Cut-offs", ["", "Positive if", "Criterion"], rows, note)

    def _positive_if(self, name: str, direction: str) -> str:
        marker = self.study.baselines.markers.get(name)
        if marker and marker.levels:
            called = marker.predict(np.arange(len(marker.levels), dtype=float)).called
            levels = np.array(marker.levels, dtype=object)[called]
            return " or ".join(map(str, levels)) or "never"
        if not marker and self.study.output.cutoff is None:
            return BLANK
        return (
            f"{'>=' if direction == 'higher' else '<='} {self.study.cutoff_text(name)}"
        )

    def draw_distribution(self, sample: str) -> Figure:
        _, positive, output, _ = self.study.scores[sample]
        control, case = self.study.classes
        scores = {control: output.score[~positive], case: output.score[positive]}
        caption = "The line is the cut-off of the final rule."
        if output.rule_in_cutoff is not None:
            caption = "The line is the cut-off at which the final rule rules out."
        if sample == HELD_OUT and not self.study.folds.is_whole:
            caption += (
                " Each score comes from a model that was fitted without that row, and "
                "is put on the final model's scale."
            )
        display = ScoreDistributionDisplay(scores, output.cutoff, output.score_name)
        return Figure(display, self.title("Scores by class", sample), caption)

    def draw_trade_off(self, sample: str) -> Figure:
        study, level, widened = self.study, None, None
        _, positive, output, weights = study.scores[sample]
        if weights is not None:
            raise NoFigureError("Censored outcomes have no such figure. Draw 'roc'.")
        if sample == HELD_OUT and not study.folds.few_groups:
            level, widened = self.level, study.combination.wilson_level(self.level)
        settings = None, output.direction
        table, smooth, zone = trade_off(
            positive, output.score, *settings, "neural", _AIM, widened
        )
        source = "these same scores"
        if sample == HELD_OUT and study.is_external:
            _, trained, scored, _ = study.scores[APPARENT]
            zone = trade_off(trained, scored.score, *settings, None, _AIM, None)[2]
            source = "the development rows"
        caption = self._zone_caption(zone, sample, source)  # type: ignore[arg-type]
        if output.rule_in_cutoff is not None:
            zone = own_range(study.scores[sample])
            caption = "The inconclusive range is that of the final rule."
        display = TradeOffDisplay(
            table, smooth, zone, output.cutoff, output.score_name, level
        )
        title = self.title("Sensitivity and specificity by cut-off", sample)
        return Figure(display, title, caption)

    def _zone_caption(self, zone: InconclusiveRange, sample: str, source: str) -> str:
        """Say what the range reaches on the rows that are shown, whatever its aim."""
        aim = f"the nearest to {_AIM:.0%} on {source}"
        if zone.empty:
            return f"No range is inconclusive: its ends, {aim}, meet or cross."
        _, positive, output, _ = self.study.scores[sample]
        sign = SIGNS[output.direction]
        kept, ruled_in = (
            sign * output.score >= lowest_equal(sign * cutoff)
            for cutoff in (zone.sensitivity_cutoff, zone.specificity_cutoff)
        )
        return (
            f"Here the inconclusive range holds {percent(np.mean(kept & ~ruled_in))} "
            "of the rows. Its ends give a sensitivity of "
            f"{percent(kept[positive].mean())} and a specificity of "
            f"{percent(1 - ruled_in[~positive].mean())}. They were chosen as {aim}."
        )

    def draw_boundary(self, sample: str) -> Figure:
        study = self.study
        model, cohort = study.model, study.cohort_of(sample)
        labels = marker_names(cohort.X)
        if study.rule is not None and len(study.rule.markers) == 2 < len(labels):
            table = pd.DataFrame(as_table(cohort.X)).iloc[:, study.rule_columns(labels)]
            model = study.rule
            cohort = cohort._replace(X=table.set_axis(model.markers, axis=1))
        elif len(labels) != 2:
            raise NoFigureError(
                "A boundary is drawn over two markers, and the rule does not have "
                "exactly two. For other rules, draw 'distribution'."
            )
        try:
            display = BoundaryDisplay._of(model, cohort)
        except (TypeError, ValueError) as error:  # it refuses the grid's values
            raise NoFigureError(f"The boundary cannot be drawn. {error}") from error
        display = replace(
            display,
            rows=dict(zip(study.classes, display.rows.values(), strict=True)),
            names=list(map(self.names.marker, display.names)),
        )
        caption = "The markers are in their own units."
        return Figure(display, "Decision boundary of the final rule", caption)
