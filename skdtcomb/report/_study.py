"""What a report's sections are made from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from .._evaluation import (
    APPARENT,
    COMBINATION,
    HELD_OUT,
    Baselines,
    Folds,
    MarkerTable,
    ModelOutput,
    Performance,
    class_labels,
    known_rows,
)
from .._numerics import Bools, Floats, Ints
from .._resampling import Cohort
from ..rules import Rule, number_text, own_criterion, used_markers
from ._names import Names

_BEST_MARKERS = 5
_MOST_USED = 10
_MOST_CURVES = 6


class Settings(NamedTuple):
    """The checked options of a report."""

    confidence_level: float
    prevalence: float | None
    max_markers: int | str | None
    risk_threshold: float | None


class Scores(NamedTuple):
    """The combination's output for the rows whose class is known, each of them once."""

    rows: Ints
    positive: Bools
    output: ModelOutput
    weights: Floats | None

    @property
    def risk(self) -> Floats:
        """The probabilities, of a model that gives them."""
        return cast("Floats", self.output.probability)


class Reference(NamedTuple):
    """What the combination is to improve on, assessed on the same rows and folds."""

    columns: list[str]  # none for an estimator
    performance: Performance
    risks: list[Floats] | None  # of all rows, from each fit
    saw_test_rows: bool = False


def written(model: Any) -> Rule | str:
    """Return a fitted model's rule, or why it cannot be written down."""
    try:
        return Rule.from_estimator(model)
    except (AttributeError, ValueError) as error:
        return str(error)


@dataclass
class Study:
    """A model, the rows that assess it, and how it and its markers did on them.

    Each of `panels` holds the rules that were assessed on the same rows, held out
    before apparent. `training` is the cohort itself under cross-validation, and None
    for a fitted model whose training rows were not given.
    """

    model: Any
    cohort: Cohort
    training: Cohort | None
    settings: Settings
    names: Names
    design: str = ""
    seed: int | None = None
    panels: list[dict[str, Performance]] = field(default_factory=list)
    scores: dict[str, Scores] = field(default_factory=dict)
    outputs: list[ModelOutput] = field(default_factory=list)  # each fit's, of all rows
    fold_rules: list[Rule | str] = field(default_factory=list)
    subgroups: dict[str, Any] = field(default_factory=dict)
    reference: Reference | None = None

    def __post_init__(self) -> None:
        rule, limit = written(self.model), self.settings.max_markers
        self.rule = None if isinstance(rule, str) else rule
        self.why_no_rule = rule if isinstance(rule, str) else ""
        labels, include = self.table.labels, []
        if isinstance(limit, str):
            limit, used = _BEST_MARKERS, self.used_columns
            include = [labels[j] for j in used] if len(used) <= _MOST_USED else []
        criterion = own_criterion(self.model) or ("youden", None)
        self.baselines = Baselines(
            self.training or self.cohort,
            [self.model],
            limit,
            criterion,
            [COMBINATION],
            include=include,
        )

    @cached_property
    def table(self) -> MarkerTable:
        """The columns of the rows that are assessed."""
        return MarkerTable(self.cohort.X, [self.model])

    @cached_property
    def used_columns(self) -> list[int]:
        """The columns of `table` that reach the score, as far as they can be traced."""
        if self.rule is not None:
            return self.rule_columns(self.table.labels)
        every = np.arange(len(self.table.labels))
        used = used_markers(self.model, every)
        return (every if used is None else np.unique(used)).tolist()

    def rule_columns(self, labels: list[str]) -> list[int]:
        """Find the rule's markers in a table, by name or else by position."""
        markers = () if self.rule is None else self.rule.definition.markers
        places = {name: j for j, name in enumerate(labels)}
        if all(marker.name in places for marker in markers):
            return [places[marker.name] for marker in markers]
        is_whole = len(labels) > len(markers)
        return [marker.position if is_whole else j for j, marker in enumerate(markers)]

    @property
    def combination(self) -> Performance:
        """The main result, which is held out wherever that is possible."""
        return self.panels[0][COMBINATION]

    @property
    def folds(self) -> Folds:
        """The folds of the main result."""
        return self.combination.folds

    @property
    def is_external(self) -> bool:
        """Whether training rows and other rows were both given."""
        return self.training is not None and self.training is not self.cohort

    @property
    def output(self) -> ModelOutput:
        """The output of the main result. It says what the score is, and its cut-off."""
        return self.scores[self.combination.sample].output

    @property
    def risks(self) -> list[Floats]:
        """Each fit's probabilities for all rows, or nothing if the model gives none."""
        return [o.probability for o in self.outputs if o.probability is not None]

    @property
    def classes(self) -> tuple[str, str]:
        """The names of the controls and of the cases."""
        control, case = map(self.names.label, class_labels(self.cohort))
        return control, case

    @property
    def prevalence_text(self) -> str:
        """The prevalence that was stated, as a percentage."""
        return f"{100 * (self.settings.prevalence or 0):g}%"

    def cutoff_text(self, name: str = COMBINATION) -> str:
        """Write a rule's cut-off in enough digits to leave every row on its side."""
        if name == COMBINATION:
            output = list(self.scores.values())[-1].output
            values, cutoff = output.score, float(output.cutoff or 0)
        else:
            marker = self.baselines.markers[name]
            values, cutoff = marker.values, marker.threshold
        if not np.isfinite(cutoff):
            return str(cutoff)
        return number_text(cutoff, 0.99 * np.fmin.reduce(np.abs(values - cutoff)))

    def cohort_of(self, sample: str) -> Cohort:
        """Return the rows that a sample's figures are of."""
        return (self.training or self.cohort) if sample == APPARENT else self.cohort

    def panel(self, sample: str) -> dict[str, Performance]:
        """Return the rules that were assessed on a sample's rows."""
        return next(each for each in self.panels if each[COMBINATION].sample == sample)

    def rules(self) -> Iterator[tuple[tuple[str, str], Performance]]:
        """Generate every result, keyed by its sample and name."""
        for panel in self.panels:
            for name, rule in panel.items():
                yield (rule.sample, name), rule

    def curves(self, sample: str) -> dict[str, str]:
        """Choose the rules to draw, and give each a distinct text for the legend.

        The best marker goes first, then those that the rule uses.
        """
        panel = self.panel(sample)
        used = {self.table.labels[j] for j in self.used_columns}
        first, rest = list(panel)[:2], list(panel)[2:]
        rest.sort(key=lambda name: self.baselines.markers[name].label not in used)
        kept, texts = [*first, *rest][:_MOST_CURVES], {}
        n_rows = panel[COMBINATION].folds.seen.sum()
        for name in filter(kept.__contains__, panel):
            notes = ["apparent"] * (panel[name].sample != sample)
            if (n := panel[name].folds.seen.sum()) < n_rows:
                notes.append(f"n = {n:,}")
            note = f" ({', '.join(notes)})" if notes else ""
            texts[name] = self.names.marker(name) + note
        return texts

    def add_whole(
        self, cohort: Cohort, output: ModelOutput, sample: str, marker_sample: str
    ) -> None:
        """Assess the final rules on all rows of a cohort."""
        folds, own = Folds.of(cohort), output.prediction
        rule = Performance(folds, [own], own, sample, fitted_here=sample == APPARENT)
        new = marker_sample == HELD_OUT
        markers = self.baselines.apply(cohort, marker_sample, new=new)
        # Training rows that come without their groups have an unknown variance.
        if cohort.groups is None and self.cohort.groups is not None:
            markers = {n: replace(m, fitted_here=True) for n, m in markers.items()}
        self.panels.append({COMBINATION: rule, **markers})
        rows, weights = known_rows(cohort)
        output = output if weights is None else output.take(rows)
        self.scores[sample] = Scores(rows, cohort.positive[rows], output, weights)
