"""Risks in a population whose prevalence is not that of the study."""

import numpy as np
from scipy.special import expit, logit

from .._evaluation import APPARENT, Folds
from .._numerics import Bools, Floats
from .._numerics.glm import fit_intercept
from ._study import Study


def tested(folds: Folds, per_fit: list[Floats]) -> Floats:
    """Take each test row's value from the fit that did not see it, fold after fold."""
    return np.concatenate([per_fit[fit][test] for fit, test in folds.tests.items()])


def prevalence_of(folds: Folds) -> float:
    """Return the share of cases among the tested rows."""
    cases, controls = folds.class_sizes()
    return float(cases / (cases + controls))


def stated_odds(positive: Bools, risk: Floats, weights: Floats | None) -> float:
    """Return the log odds of disease in the population that some risks are right for.

    It is read from the risks, since a sampler or class weights make it differ from
    that of the training rows.
    """
    weights = np.ones(len(risk)) if weights is None else weights
    odds = float(logit(np.average(positive, weights=weights)))
    inner = (risk > 0) & (risk < 1)
    if len(np.unique(positive[inner])) < 2:
        return odds
    return odds - fit_intercept(logit(risk[inner]), positive[inner], weights[inner])


def model_odds(study: Study) -> float:
    """Return the combination's `stated_odds`, from any development rows."""
    sample = APPARENT if study.is_external else study.combination.sample
    own = study.scores[sample]
    return stated_odds(own.positive, own.risk, own.weights)


def moved(risk: Floats, odds: float, prevalence: float) -> Floats:
    """Carry risks from a population with these log odds to one with this prevalence."""
    return expit(logit(risk) + logit(prevalence) - odds)
