"""The opening: who was studied, the rule, and how it did, in plain sentences."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._evaluation import APPARENT, COMBINATION, HELD_OUT, Performance, known_rows
from .._resampling import Cohort
from ._section import Section, in_words, number, paragraphs, percent, pvalue_text
from ._zones import zones_text


class Summary(Section):
    """What a reader needs if they read nothing else."""

    heading = "Summary"

    def blocks(self) -> Iterator[str]:
        cases = (part.case_definition() for part in self.report._sections)
        openings = (part.opening() for part in self.report._sections)
        yield from paragraphs(*cases, *self._participants(), self._rule())
        yield from paragraphs(self._accuracy(), *openings)
        yield from paragraphs(self._markers(), self._reference())
        study = self.study
        if study.combination.sample == APPARENT:
            yield (
                "These are the rows that the model was fitted to. The figures are "
                "optimistic, and say little about new patients."
            )
        if study.training is None:
            yield "That these rows are new to the model is taken on the user's word."
        if study.folds.few_groups:
            yield (
                "So few groups cannot show how much groups vary, so the overall "
                "figures have no intervals. Each group's own figures are under "
                "Subgroups."
            )

    def _participants(self) -> list[str]:
        study = self.study
        if not study.is_external:
            return [f"The study has {self._who(study.cohort)}."]
        return [
            f"The rule was developed in {self._who(study.cohort_of(APPARENT))}.",
            f"It was validated in {self._who(study.cohort)}.",
        ]

    def _who(self, cohort: Cohort) -> str:
        rows, (control, case) = known_rows(cohort)[0], self.study.classes
        n, cases = len(cohort.y), int(cohort.positive[rows].sum())
        unit = "patients"
        if cohort.groups is not None:
            unit = f"rows in {cohort.groups.max() + 1:,} groups"
        named = (
            "{}"
            if self.names.classes or isinstance(cohort.pos_label, str)
            else "label {}"
        )
        parts = [
            f"{cases:,} cases ({named.format(case)})",
            f"{len(rows) - cases:,} controls ({named.format(control)})",
        ]
        if len(rows) < n:
            parts.append(f"{n - len(rows):,} who left follow-up before the horizon")
        return f"{n:,} {unit}: {in_words(parts)}"

    def _rule(self) -> str:
        study = self.study
        used = [self.names.marker(study.table.labels[j]) for j in study.used_columns]
        verb = "uses" if study.rule is not None else "is given"
        parts = [f"{verb} {in_words(used)}"] if used else []
        if study.output.rule_in_cutoff is not None:
            parts.append(zones_text(study))
        elif study.output.cutoff is not None:
            side = "at least" if study.output.direction == "higher" else "at most"
            score = study.output.score_name.lower()
            parts.append(
                f"is positive when its {score} is {side} {study.cutoff_text()}"
            )
        return f"The rule {', and '.join(parts)}." if parts else ""

    def _accuracy(self) -> str:
        study = self.study
        key = study.combination.sample, COMBINATION
        where = "In cross-validation"
        if study.folds.is_whole:
            where = "In validation" if key[0] == HELD_OUT else "On its training rows"
        area = self.report.auc_table.loc[key]
        auc = self._figure(area.auc, area, number, f"{self.interval_name} ")
        rates = self.report.accuracy_table.loc[key]
        sensitivity, specificity = (
            self._figure(rates.estimate[name], rates.loc[name], percent)
            for name in ("sensitivity", "specificity")
        )
        if study.output.rule_in_cutoff is not None:  # its section gives the rates
            return f"{where} its AUC is {auc}."
        return (
            f"{where} its AUC is {auc}, its sensitivity {sensitivity} and its "
            f"specificity {specificity}."
        )

    def _markers(self) -> str:
        study, pairs = self.study, self.report.comparisons
        key = study.combination.sample, COMBINATION
        own = pairs[pairs.index.droplevel("second").isin([key])].dropna(
            subset="difference"
        )
        if own.empty:
            return ""
        # The first did best in training. Unlike the best here, it is the same marker
        # however many are listed.
        own = own.droplevel([0, 1])
        gain, where = own.iloc[0], " in development" * study.is_external
        rival = f"the best single marker{where}, {self.names.marker(gain.name)}"
        areas = gain.first_auc, gain.second_auc
        text = self._verdict(rival, study.panels[0][gain.name], *areas, gain)
        if gain.low > 0 and len(unbeaten := own.index[own.low <= 0]):
            others = in_words(map(self.names.marker, unbeaten))
            text += f" It is not shown to beat {others}."
        return text

    def _reference(self) -> str:
        if (reference := self.study.reference) is None:
            return ""
        columns = in_words(map(self.names.marker, reference.columns))
        rival = f"the reference model of {columns}" if columns else "the reference"
        ours, theirs = self.report.reference_table.loc["auc"]
        gain = self.report.added_value.loc["auc"]
        return self._verdict(rival, reference.performance, ours, theirs, gain)

    def _verdict(
        self, name: str, rival: Performance, ours: float, theirs: float, test: Any
    ) -> str:
        areas = f"its AUC is {number(ours)} against {number(theirs)}"
        if (n := rival.folds.seen.sum()) < self.study.folds.seen.sum():
            areas = f"in the {n:,} rows that have both, {areas}"
        if np.isnan(test.low):
            return f"Beside {name}, {areas}."
        verb = "is not shown to beat"
        if test.low > 0 or test.high < 0:
            verb = "beats" if ours > theirs else "is worse than"
        limits = f"{number(test.low)} to {number(test.high)}"
        if ours > theirs:
            p = pvalue_text(test.pvalue)
            limits += f"; p < {p[1:]}" if p.startswith("<") else f"; p = {p}"
        gain = f"a difference of {number(ours - theirs)} ({limits})"
        return f"It {verb} {name}: {areas}, {gain}."

    @staticmethod
    def _figure(
        value: float, limits: Any, write: Callable[[float], str], name: str = ""
    ) -> str:
        if np.isnan(limits.low):
            return write(value)
        return f"{write(value)} ({name}{write(limits.low)} to {write(limits.high)})"
