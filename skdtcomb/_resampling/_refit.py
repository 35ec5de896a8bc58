"""Fitting a fresh copy of an estimator, with no patient on both sides of its folds."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.model_selection import StratifiedShuffleSplit

from .._numerics import Ints
from ._cohort import Cohort
from ._parts import Part, fit_keywords, is_kind, parts
from ._splits import ByPatient, make_splitter


def fit_on(estimator: Any, cohort: Cohort, rows: Ints | None) -> Any:
    """Fit a clone on some rows, which may repeat, or on all of them for None.

    Which rows are one patient reaches it as `groups`, and through each `cv` in it.
    """
    model, params = clone(estimator), {}
    if rows is not None:
        if (copies := np.bincount(rows)).max() > 1:
            if cohort.groups is None:
                cohort = cohort._replace(groups=np.arange(len(cohort.y)))
            if getattr(model, "_weights_are_copies", False) and not cohort.fit_params:
                rows = np.flatnonzero(copies)  # a third fewer rows to fit
                params["sample_weight"] = copies[rows]
        cohort = cohort.take(rows)
    if cohort.groups is not None:
        routed = get_config()["enable_metadata_routing"]  # it refuses step__groups
        keywords = fit_keywords(model, "groups")
        params |= {
            key: cohort.groups for key in keywords if not (routed and "__" in key)
        }
    changed = [
        (part, new) for part in parts(model) if (new := _settings(part, model, cohort))
    ]
    for part, new in changed:
        part.estimator.set_params(**new)
    model.fit(cohort.X, cohort.y, **params | (cohort.fit_params or {}))
    for part, new in changed:
        part.estimator.set_params(**{name: part.params[name] for name in new})
    return model


def _settings(part: Part, model: Any, cohort: Cohort) -> dict[str, Any]:
    """Return the parameters that a part needs for the time of one fit."""
    settings: dict[str, Any] = {}
    if cohort.groups is not None and (splitter := _splitter(part, model)) is not None:
        settings["cv"] = ByPatient(splitter, cohort.groups, cohort.y)
    unset = part.params.get("pos_label", ...) in (None, cohort.pos_label)
    if part.recoded and unset and cohort.pos_label is not None:
        control = 0 if cohort.y.dtype.names else cohort.y[cohort.positive.argmin()]
        settings["pos_label"] = int(cohort.pos_label > control)
    return settings


def _splitter(part: Part, model: Any) -> Any:
    """Return the splitter that a part's `cv` stands for, if another can replace it."""
    owner, cv = part.estimator, part.params.get("cv", "")
    takes_none = is_kind(owner, "TargetEncoder", "InstanceHardnessThreshold")
    if isinstance(cv, str) or takes_none or part.params.get("store_cv_results"):
        return None
    # Here None may mean no folds, and a number obeys the groups that reach `fit`.
    is_settled = cv is None or (isinstance(cv, Integral) and owner is model)
    if is_settled and type(owner).__module__.startswith("skdtcomb"):
        return None
    seed = part.params.get("random_state", 0)
    if isinstance(cv, float):
        return StratifiedShuffleSplit(1, test_size=cv, random_state=seed)
    if cv is None or isinstance(cv, Integral) or hasattr(cv, "split"):
        return cv.splitter if isinstance(cv, ByPatient) else make_splitter(cv, seed)
    return None
