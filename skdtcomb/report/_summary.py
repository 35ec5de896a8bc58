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
        yield from paragraphs(*self._participants(), self._rule())
        yield from paragraphs(self._accuracy(), self._markers(), self._reference())
        yield from paragraphs(*(part.opening() for part in self.report._sections))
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
        own = own.droplevel([0, 1])
        gain = own.iloc[own.second_auc.argmax()]
        rival = f"the best single marker, {self.names.marker(gain.name)}"
        rival += self._areas(
            gain.first_auc, gain.second_auc, study.panels[0][gain.name]
        )
        text = self._verdict(rival, gain.difference, gain)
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
        rival += self._areas(ours, theirs, reference.performance)
        gain = self.report.added_value.loc["auc"]
        return self._verdict(rival, gain.estimate, gain)

    def _areas(self, ours: float, theirs: float, rival: Performance) -> str:
        if (n := rival.folds.seen.sum()) == self.study.folds.seen.sum():
            return f" (AUC {number(theirs)})"
        return f" (AUC {number(ours)} against {number(theirs)} in {n:,} complete rows)"

    def _verdict(self, rival: str, difference: float, test: Any) -> str:
        if np.isnan(test.low):
            return f"Its AUC differs by {number(difference)} from that of {rival}."
        verb = "is not shown to beat"
        if test.low > 0 or test.high < 0:
            verb = "beats" if difference > 0 else "is worse than"
        limits = f"{number(test.low)} to {number(test.high)}"
        if difference > 0:
            p = pvalue_text(test.pvalue)
            limits += f"; p < {p[1:]}" if p.startswith("<") else f"; p = {p}"
        gain = f"{number(difference)} ({limits})"
        return f"It {verb} {rival}: the difference in AUC is {gain}."

    @staticmethod
    def _figure(
        value: float, limits: Any, write: Callable[[float], str], name: str = ""
    ) -> str:
        if np.isnan(limits.low):
            return write(value)
        return f"{write(value)} ({name}{write(limits.low)} to {write(limits.high)})"
