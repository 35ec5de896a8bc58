"""How a score depends on covariates among the controls."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._numerics import Bools, Floats, Ints, Random, stratified_sampler
from .._numerics.ranks import count_table, dense_ranks, placements
from .._validation import (
    Column,
)

_MAX_TERMS = 200
# Residuals are compared to this many decimals of their SD, so that ties stay ties.
DECIMALS = 9


class Adjustment(NamedTuple):
    """How the score depends on the covariates among controls, for high scores."""

    placed: Floats  # the cases' mean is the AUC
    terms: Floats  # as `covariance_parts` takes them
    residuals: Floats  # with strata, the scores
    sigma: float
    coef: pd.Series | None = None
    strata: pd.MultiIndex | None = None


def design_matrix(columns: Sequence[Column], values: Sequence[Floats]) -> pd.DataFrame:
    """Write an intercept, each number, and each level of a category but its first."""
    n_terms = sum(max(len(column.levels) - 1, 1) for column in columns)
    if n_terms > _MAX_TERMS:
        raise ValueError(
            f"The covariates make {n_terms} terms; the limit is {_MAX_TERMS}. For "
            "many centres or matched sets, use method='stratified'."
        )
    terms = {"(intercept)": np.ones(len(values[0]))}
    for column, own in zip(columns, values, strict=True):
        if column.kind == "number":
            terms[column.name] = own
        for place, level in enumerate(column.levels[1:], 1):
            terms[f"{column.name}={level}"] = 1.0 * (own == place)
    return pd.DataFrame(terms)


def by_regression(
    score: Floats, positive: Bools, design: pd.DataFrame, method: str
) -> Adjustment:
    """Place the cases' residuals from a linear model of the controls."""
    matrix, n_controls = design.to_numpy(), np.count_nonzero(~positive)
    if (spare := n_controls - matrix.shape[1]) < 1:
        raise ValueError(
            f"{n_controls} controls are too few for a regression with "
            f"{matrix.shape[1]} terms. Adjust for fewer covariates."
        )
    triangle = np.asarray(np.linalg.qr(matrix[~positive], mode="r"))
    redundant = np.abs(triangle.diagonal()) <= 1e-10 * np.linalg.norm(triangle, axis=0)
    if redundant.any():
        raise ValueError(
            f"Among the controls, the covariate {design.columns[redundant.argmax()]!r} "
            "is constant or follows from the earlier ones. Each category needs "
            "controls: merge or drop those without, and any repeated covariate."
        )
    basis = np.linalg.solve(triangle.T, matrix.T)  # orthonormal among the controls
    loads = basis @ (score * ~positive)
    residuals = score - loads @ basis
    sigma = float(np.sqrt(residuals**2 @ ~positive / spare))
    if sigma <= 1e-12 * np.abs(score[~positive]).max():
        raise ValueError(
            "Among the controls the score is constant, or follows from the covariates. "
            "Leave it out of them, or use method='stratified'."
        )
    z = residuals / sigma

    if method == "normal":
        placed, cases = ndtr(z), z[positive]
        stretch = np.mean(cases * np.exp(-(cases**2) / 2)) / np.sqrt(2 * np.pi)
        terms = np.where(positive, placed, -stretch * z**2 / 2)
    else:
        terms = placed = placements(dense_ranks(z.round(DECIMALS)), positive, None)
    # Each control also moves the regression. A secant over one standard error of each
    # coefficient finds the effect on the AUC without estimating a density.
    area = partial(_area, positive=positive, method=method)
    slopes = np.array([area(z - row) - area(z + row) for row in basis]) / 2
    terms = terms + ~positive * n_controls * z * (slopes @ basis)
    coef = pd.Series(np.linalg.solve(triangle, loads), design.columns)
    return Adjustment(placed, terms, residuals, sigma, coef)


def _area(z: Floats, positive: Bools, method: str) -> float:
    """Return the AUC of standardised residuals."""
    if method == "normal":
        return float(ndtr(z[positive]).mean())
    return count_table(z, positive, None).auc()


def resample_regression(
    fit: Adjustment,
    positive: Bools,
    design: pd.DataFrame,
    method: str,
    n_resamples: int,
    rng: Random,
) -> Floats:
    """Return the AUCs from resampling the controls' residuals and the cases' rows."""
    matrix, controls = design.to_numpy(), ~positive
    basis = np.linalg.solve(
        np.asarray(np.linalg.qr(matrix[controls], mode="r")).T, matrix.T
    ).T
    spare = np.count_nonzero(controls) - matrix.shape[1]
    draw, areas = stratified_sampler(positive, rng), np.empty(n_resamples)
    for resample in range(n_resamples):
        (rows,) = draw(1)
        residuals = fit.residuals[rows]
        fitted = basis @ (residuals * controls @ basis)
        residuals -= np.where(positive, fitted[rows], fitted)
        sigma = np.sqrt(residuals**2 @ controls / spare) or fit.sigma
        areas[resample] = _area(residuals / sigma, positive, method)
    return areas


def within_strata(score: Floats, positive: Bools, strata: pd.MultiIndex) -> Adjustment:
    """Place each row among the other class of its own stratum."""
    codes: Ints = strata.factorize()[0]
    n_cases, n_controls = (np.bincount(codes, c)[codes] for c in (positive, ~positive))
    if (alone := n_controls == 0).any():
        raise ValueError(
            f"{alone.sum()} cases, first in row {alone.argmax()}, have no control with "
            "the same covariates. Use wider strata, as from pd.cut, or "
            "method='empirical'."
        )
    values = pd.Series(score)
    below = (
        values.groupby(codes).rank() - values.groupby(2 * codes + positive).rank()
    ).to_numpy()
    placed = np.where(positive, below / n_controls, 1 - below / np.maximum(n_cases, 1))
    own_auc = np.bincount(codes, placed * ~positive)[codes] / n_controls
    share = (
        n_cases / n_controls * np.count_nonzero(~positive) / np.count_nonzero(positive)
    )
    share *= np.sqrt(n_controls / np.maximum(n_controls - 1, 1))
    terms = np.where(positive, placed, share * (placed - own_auc))
    return Adjustment(placed, terms, score, float(score.std()) or 1.0, None, strata)
