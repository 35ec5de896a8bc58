"""scikit-learn's common checks, as they apply to a classifier with a cut-off."""

import warnings

from sklearn.base import clone

from skdtcomb.exceptions import ConstantScoreWarning, OneClassWarning


def run_check(estimator, check):
    name = getattr(check, "func", check).__name__
    if name == "check_classifiers_train" and hasattr(estimator, "predict_proba"):
        # It asserts predict == argmax(predict_proba), which holds only at one half.
        estimator = clone(estimator)
        if "cutoff" in estimator.get_params():
            estimator.set_params(cutoff=0.5)
    with warnings.catch_warnings():
        # Several checks fit noise or constants on purpose.
        warnings.simplefilter("ignore", ConstantScoreWarning)
        warnings.simplefilter("ignore", OneClassWarning)
        check(estimator)
