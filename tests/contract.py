"""scikit-learn's common checks, as they apply to a classifier with a cut-off."""

import warnings

import pytest
import sklearn
from sklearn.base import clone

from skdtcomb.exceptions import ConstantScoreWarning, OneClassWarning

# It makes labels binary by the first row, which differs between two orders of rows.
OLD_RELABELLING = sklearn.__version__ == "1.6.0"


def run_check(estimator, check):
    name = getattr(check, "func", check).__name__
    if name == "check_classifiers_train" and hasattr(estimator, "predict_proba"):
        # It asserts predict == argmax(predict_proba), which holds only at one half.
        estimator = clone(estimator)
        if "cutoff" in estimator.get_params():
            estimator.set_params(cutoff=0.5)
    if name.startswith("check_sample_weight_equivalence") and OLD_RELABELLING:
        pytest.skip("this scikit-learn gives the check's two fits different labels")
    with warnings.catch_warnings():
        # Several checks fit noise or constants on purpose.
        warnings.simplefilter("ignore", ConstantScoreWarning)
        warnings.simplefilter("ignore", OneClassWarning)
        check(estimator)
