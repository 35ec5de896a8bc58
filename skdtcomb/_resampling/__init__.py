"""Splits, and the one loop that fits on them."""

from ._cohort import Cohort, check_cohort, parameters_named
from ._copies import class_counts, guess_patients
from ._digest import table_digest
from ._kfold import (
    GroupAwareSplitter,
    PatientKFold,
    Split,
    class_codes,
    fewest_patients,
    group_codes,
)
from ._loop import Job, Outcome, describe, run_job, run_jobs, warn_once
from ._metadata import fit_keywords, take_rows
from ._nested import NestedPlan, View, check_repeats, held_out_splits, plan_nested
from ._refit import check_classifier, draw_seed, prepare
from ._splits import make_splits

__all__ = [
    "Cohort",
    "GroupAwareSplitter",
    "Job",
    "NestedPlan",
    "Outcome",
    "PatientKFold",
    "Split",
    "View",
    "check_classifier",
    "check_cohort",
    "check_repeats",
    "class_codes",
    "class_counts",
    "describe",
    "draw_seed",
    "fewest_patients",
    "fit_keywords",
    "group_codes",
    "guess_patients",
    "held_out_splits",
    "make_splits",
    "parameters_named",
    "plan_nested",
    "prepare",
    "run_job",
    "run_jobs",
    "table_digest",
    "take_rows",
    "warn_once",
]
