"""Splits, and the one loop that fits on them."""

from ._cohort import Cohort, check_cohort, with_categories
from ._digest import table_digest
from ._kfold import (
    GroupAwareSplitter,
    PatientKFold,
    Split,
    class_codes,
    class_counts,
    fewest_patients,
    group_codes,
)
from ._loop import Job, Outcome, describe, run_job, run_jobs, warn_once
from ._parts import check_classifier, draw_seed, fit_keywords, parts, prepare, values_of
from ._refit import fit_on
from ._splits import (
    ByPatient,
    check_repeats,
    held_out_splits,
    make_splits,
    row_counts,
    split_weighted,
)

__all__ = [
    "ByPatient",
    "Cohort",
    "GroupAwareSplitter",
    "Job",
    "Outcome",
    "PatientKFold",
    "Split",
    "check_classifier",
    "check_cohort",
    "check_repeats",
    "class_codes",
    "class_counts",
    "describe",
    "draw_seed",
    "fewest_patients",
    "fit_keywords",
    "fit_on",
    "group_codes",
    "held_out_splits",
    "make_splits",
    "parts",
    "prepare",
    "row_counts",
    "run_job",
    "run_jobs",
    "split_weighted",
    "table_digest",
    "values_of",
    "warn_once",
    "with_categories",
]
