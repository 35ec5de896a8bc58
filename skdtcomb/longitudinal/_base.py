"""Bayes' rule on two distributions of profiles."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._numerics import Floats
from .._validation import Labels, check_aligned, check_vector
from ..rules import ProbabilityRule
from ._class_data import require_distinct_times
from ._distribution import Parameters, log_density
from ._layout import Profiles, read_profiles


class ProfileClassifier(ProbabilityRule):
    """A classifier of profiles. `fit` calls `_prepare` first and `_finish` last."""

    max_visits: int | None
    times: Any

    def posterior_by_visit(self, X: Any) -> pd.DataFrame:
        """Compute the probability of `pos_label` as each subject's visits come in.

        Parameters
        ----------
        X : DataFrame or array-like
            One row per subject, as in `fit`.

        Returns
        -------
        DataFrame of shape (n_subjects, n_visits)
            Column k uses the first k visits. It stays as it is after a subject's
            last visit, so the last column is `combination_score`.
        """
        check_is_fitted(self)
        profiles = self._read(X)
        log_odds = self._log_odds(profiles, by_visit=True)
        visits = pd.RangeIndex(1, len(log_odds) + 1, name="visits")
        return pd.DataFrame(expit(log_odds.T), profiles.index, visits)

    def _prepare(self, X: Any, y: Any) -> tuple[Profiles, Labels]:
        self._forget_fit()
        profiles = read_profiles(self, X, self.times, reset=True)
        labels = self._learn_labels(y)
        check_aligned(X=X, y=y)
        self.markers_, self._time_name = profiles.markers, profiles.time_name
        return profiles.first_visits(self.max_visits), labels

    def _finish(
        self,
        models: list[Parameters],
        profiles: Profiles,
        labels: Labels,
        X: Any = None,
    ) -> None:
        """Set the cut-off. Pass X if the models were fitted to it."""
        self._models = models
        self._learn_threshold(self._log_odds(profiles)[0], labels.positive, None, X=X)

    def _read(self, X: Any) -> Profiles:
        """Check new profiles, which may have any number of visits."""
        profiles = read_profiles(self, X, self.times, reset=False)
        if profiles.time_name != self._time_name:
            raise ValueError(
                f"The model was fitted on times in {self._time_name!r}, but X has "
                f"them in {profiles.time_name!r}. Use the same unit and the same name."
            )
        if profiles.markers != self.markers_:
            if sorted(profiles.markers) != sorted(self.markers_):
                raise ValueError(
                    f"The model was fitted on the markers {self.markers_}, but X has "
                    f"{profiles.markers}. Give one that was not measured as NaN."
                )
            order = [profiles.markers.index(marker) for marker in self.markers_]
            profiles = profiles._replace(
                values=profiles.values[order], markers=self.markers_
            )
        return profiles.first_visits(self.max_visits)

    def _linked_score(self, X: Any) -> Floats:
        return self._log_odds(self._read(X))[0]

    def _log_odds(self, profiles: Profiles, by_visit: bool = False) -> Floats:
        """Return the log odds of `pos_label`: one row, or one after each visit."""
        if any(np.min(model.get("rate", np.inf)) < np.inf for model in self._models):
            require_distinct_times(profiles)
        with np.errstate(over="ignore", invalid="ignore"):
            first, second = (log_density(m, profiles, by_visit) for m in self._models)
            evidence = (second - first).cumsum(axis=0) if by_visit else second - first
        if not (finite := np.isfinite(evidence[-1])).all():
            cause = "Check its values and times."
            if any(model.get("rho", 0) < 0 for model in self._models):
                cause = "A negative rho allows only so many visits: set max_visits."
            raise ValueError(
                f"The density of {profiles.subject(finite.argmin())} is not finite. "
                + cause
            )
        evidence += np.log(self.priors_[1] / self.priors_[0])
        return evidence if self.pos_label_ == self.classes_[1] else -evidence

    def _set_priors(self, priors: Any, default: Floats) -> None:
        if priors is None:
            self.priors_ = default
            return
        given = check_vector(
            "priors", by_class("priors", priors, self.classes_.tolist())
        )
        if given.min() <= 0 or abs(given.sum() - 1) > 1e-6:
            raise ValueError(f"priors must be above 0 and sum to 1; got {priors!r}.")
        self.priors_ = given.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def by_class(name: str, given: Any, classes: list[Any]) -> list[Any]:
    """Return two items in the order of `classes`, from a dict by label or a pair."""
    if isinstance(given, Mapping | pd.Series):
        if set(given.keys()) == set(classes):
            return [given[label] for label in classes]
        given = list(given.keys())
    elif isinstance(given, list | tuple | np.ndarray) and len(given) == 2:
        return list(given)
    raise ValueError(
        f"{name} must be a dict with the keys {classes}, or a pair in that order; "
        f"got {given!r}."
    )
