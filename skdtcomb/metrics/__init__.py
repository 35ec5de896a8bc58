"""Measures of a score or a test against the true labels."""

from ._accuracy import accuracy_table, youden_score
from ._accuracy import all_measures as all_measures
from ._accuracy import measure_table as measure_table
from ._adjusted import AdjustedAUC, adjusted_auc
from ._benefit import net_benefit
from ._brier import (
    BrierDecomposition,
    biserial_correlation,
    brier_decomposition,
    probability_scorer,
)
from ._calibration import Calibration as Calibration
from ._calibration import calibration_statistics, smooth_calibration_curve
from ._delong import AUCComparison, AUCResult, delong_auc, delong_test
from ._inference import ALTERNATIVES as ALTERNATIVES
from ._inference import auc_comparison as auc_comparison
from ._inference import auc_inference as auc_inference
from ._inference import confidence_limits as confidence_limits
from ._inference import difference_error as difference_error
from ._inference import tail_pvalue as tail_pvalue
from ._intervals import Intervals as Intervals
from ._intervals import check_prevalence as check_prevalence
from ._intervals import tail_probability as tail_probability
from ._operating import (
    OperatingPoint,
    sensitivity_at_specificity,
    specificity_at_sensitivity,
)
from ._paired import compare_tests
from ._partial import PartialAUC, partial_auc, partial_auc_test
from ._result import EXACT as EXACT
from ._result import Result as Result
from ._sample import SIGNS as SIGNS
from ._sample import Sample as Sample
from ._sample import check_sample as check_sample
from ._sample import each_direction as each_direction
from ._sample import kish_size as kish_size
from ._sample import label_column as label_column
from ._sample import missing_rows as missing_rows
from ._sample import warn_caller as warn_caller
from ._sample import warn_of_reversed_risks as warn_of_reversed_risks
from ._scorers import (
    partial_auc_scorer,
    sensitivity_at_specificity_scorer,
    specificity_at_sensitivity_scorer,
    youden_scorer,
)
from ._several import AUCEquality, compare_aucs
from ._variance import covariance_parts as covariance_parts

__all__ = [
    "AUCComparison",
    "AUCEquality",
    "AUCResult",
    "AdjustedAUC",
    "BrierDecomposition",
    "OperatingPoint",
    "PartialAUC",
    "accuracy_table",
    "adjusted_auc",
    "biserial_correlation",
    "brier_decomposition",
    "calibration_statistics",
    "compare_aucs",
    "compare_tests",
    "delong_auc",
    "delong_test",
    "net_benefit",
    "partial_auc",
    "partial_auc_scorer",
    "partial_auc_test",
    "probability_scorer",
    "sensitivity_at_specificity",
    "sensitivity_at_specificity_scorer",
    "smooth_calibration_curve",
    "specificity_at_sensitivity",
    "specificity_at_sensitivity_scorer",
    "youden_score",
    "youden_scorer",
]
