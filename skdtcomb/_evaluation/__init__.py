"""Held-out results with their intervals, and single markers to set beside them."""

from ._auc import AUCEstimate as AUCEstimate
from ._auc import Folds as Folds
from ._auc import estimate_auc as estimate_auc
from ._columns import marker_names as marker_names
from ._columns import refuse_ids as refuse_ids
from ._columns import unused_name as unused_name
from ._cross_validation import CrossValidated as CrossValidated
from ._cross_validation import cross_validate as cross_validate
from ._curves import calibration_table as calibration_table
from ._curves import score_density as score_density
from ._curves import trade_off as trade_off
from ._markers import Baselines as Baselines
from ._output import COMBINATION as COMBINATION
from ._output import ModelOutput as ModelOutput
from ._output import apply_model as apply_model
from ._output import check_fitted as check_fitted
from ._output import class_labels as class_labels
from ._performance import APPARENT as APPARENT
from ._performance import HELD_OUT as HELD_OUT
from ._performance import Inference as Inference
from ._performance import Performance as Performance
from ._scoring import Prediction as Prediction
from ._scoring import auc as auc
from ._scoring import call_rates as call_rates
from ._scoring import keep_model as keep_model
from ._scoring import predict_rows as predict_rows
