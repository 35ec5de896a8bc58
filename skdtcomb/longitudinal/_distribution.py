"""The distribution of one class's profiles, and its parameters as users see them.

Inside the package the parameters always have an axis of markers, count time from an
`origin` near the data, and give serial correlation as a `rate`, so that no digits are
lost in any unit of time.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import Floats, Ints
from .._numerics.mixed import Process, add_log_density, gaussian_terms
from ._layout import Profiles

type Parameters = dict[str, Any]

_FORMS = [
    {"beta", "sigma2"},
    {"beta", "sigma2", "phi"},
    {"beta", "D", "sigma2"},
    {"beta", "D", "sigma2", "phi"},
    {"beta", "Sigma", "phi"},
    {"beta", "Sigma", "rho"},
    {"beta", "Sigma", "R"},
    {"beta", "Sigma", "R", "times"},
    {"mu", "V"},
    {"mu", "V", "times"},
]
_PER_MARKER = ("beta", "mu", "sigma2", "phi")


def count_markers(model: Parameters) -> int:
    """Return the number of markers that a model describes."""
    return len(model["mu" if "mu" in model else "beta"])


def count_slots(model: Parameters) -> int | None:
    """Return the number of visits of a model that has parameters for each visit."""
    if "mu" in model:
        return model["mu"].shape[1]
    return len(model["R"]) if "R" in model else None


def log_density(model: Parameters, profiles: Profiles, by_visit: bool) -> Floats:
    """Return each visit's term of each subject's log density, or one row of totals."""
    times, values = profiles.times, profiles.values
    if n_slots := count_slots(model):
        terms = _slot_terms(model, n_slots, times, values)
        return terms if by_visit else terms.sum(axis=0, keepdims=True)
    out = np.zeros((len(times) if by_visit else 1, times.shape[1]))
    for markers, process in _independent_parts(_as_process(model)):
        add_log_density(process, times, values[markers], out)
    return out


def mean_values(model: Parameters, times: Floats) -> Floats:
    """Return the expected values at `times`: (markers, visits, subjects)."""
    if "mu" in model:
        mu = model["mu"]
        slots = _slots(model, mu.shape[1], times)
        return np.hstack([mu, np.full((len(mu), 1), np.nan)]).take(slots, axis=1)
    return np.array(
        [
            np.polyval(beta[::-1], times - origin)
            for beta, origin in zip(model["beta"], model["origin"], strict=True)
        ]
    )


def mean_curves(model: Parameters, times: Floats) -> tuple[Floats, Floats]:
    """Return times that span the given ones, and each marker's mean at them."""
    if "mu" not in model:
        grid = np.unique(np.linspace(np.nanmin(times), np.nanmax(times), 101))
        return grid, mean_values(model, grid)
    if "times" in model:
        return model["times"], model["mu"]
    # A mean for each visit, whenever it took place, stands at that visit's usual time.
    usual = pd.DataFrame(times[: count_slots(model)]).median(axis=1).dropna()
    return usual.to_numpy(), model["mu"][:, usual.index]


def covariances(model: Parameters, times: Floats) -> Floats:
    """Return each subject's covariance of its values, stacked marker by marker."""
    n_markers, (n_visits, n_subjects) = count_markers(model), times.shape
    marker = np.arange(n_markers).repeat(n_visits)
    if n_slots := count_slots(model):
        slots = np.minimum(_slots(model, n_slots, times), n_slots - 1)
        place = marker * n_slots + np.tile(slots.T, n_markers)
        return _slot_covariance(model)[place[:, :, None], place[:, None]]
    origin, _, D, Sigma, rate = _as_process(model)
    when = np.tile(times.T, n_markers)
    if rate[0] == np.inf and (rate == rate[0]).all():
        serial = np.tile(np.eye(n_visits), (n_subjects, n_markers, n_markers))
    else:
        lags = np.abs(when[:, :, None] - when[:, None])
        serial = np.exp(-np.minimum(rate, 1e200)[marker, None] * lags)
    powers = (when - origin[marker])[..., None] ** np.arange(len(D) // n_markers)
    design = np.eye(n_markers)[marker, :, None] * powers[:, :, None]
    design = design.reshape(*when.shape, len(D))
    return design @ D @ design.transpose(0, 2, 1) + Sigma[marker][:, marker] * serial


def _as_process(model: Parameters) -> Process:
    Sigma = model["Sigma"] if "Sigma" in model else np.diag(model["sigma2"])
    D = model.get("D", np.empty((0, 0)))
    if "rho" in model:  # a common correlation is a random intercept
        D, Sigma = model["rho"] * Sigma, (1 - model["rho"]) * Sigma
    rate = np.full(len(Sigma), model.get("rate", np.inf))
    return Process(model["origin"], model["beta"], D, Sigma, rate)


def _independent_parts(process: Process) -> list[tuple[slice, Process]]:
    """Split uncorrelated markers, whose joint filter would take cubic time."""
    origin, beta, D, Sigma, rate = process
    if (n_markers := len(Sigma)) == 1 or np.count_nonzero(Sigma) > n_markers:
        return [(slice(None), process)]
    size = len(D) // n_markers
    blocks = D.reshape(n_markers, size, n_markers, size).diagonal(axis1=0, axis2=2).T
    if np.count_nonzero(blocks) < np.count_nonzero(D):
        return [(slice(None), process)]
    each = [slice(marker, marker + 1) for marker in range(n_markers)]
    return [
        (m, Process(origin[m], beta[m], block.copy(), Sigma[m, m].copy(), rate[m]))
        for m, block in zip(each, blocks, strict=True)
    ]


def _slot_covariance(model: Parameters) -> Floats:
    return np.asarray(
        model["V"] if "V" in model else np.kron(model["Sigma"], model["R"])
    )


def _slots(model: Parameters, n_slots: int, times: Floats) -> Ints:
    """Say which of a model's visits each visit is; `n_slots` means none of them.

    Subjects who keep to the model's schedule are matched by time, so that they can
    miss a visit. The others are matched in order.
    """
    slots = np.arange(len(times))[:, None].repeat(times.shape[1], axis=1)
    if "times" in model:
        matched = np.searchsorted(model["times"], times)
        known = matched < n_slots
        on_time = ~known | (model["times"].take(matched, mode="clip") == times)
        on_time[1:] &= ~known[1:] | (matched[1:] != matched[:-1])
        slots = np.where(on_time.all(axis=0) & known.any(axis=0), matched, slots)
    return np.where(np.isnan(times), n_slots, np.minimum(slots, n_slots))


def _slot_terms(
    model: Parameters, n_slots: int, times: Floats, values: Floats
) -> Floats:
    n_markers, n_visits, n_subjects = values.shape
    in_time = np.arange(n_markers * n_slots).reshape(n_markers, -1).T.ravel()
    covariance = _slot_covariance(model)[np.ix_(in_time, in_time)]

    def by_slot(residuals: Floats) -> Floats:
        terms = gaussian_terms(
            residuals.swapaxes(0, 1).reshape(-1, n_subjects), covariance
        )
        return terms.reshape(n_slots, n_markers, n_subjects).sum(axis=1)

    is_whole = "mu" in model and n_visits == n_slots
    if is_whole and ("times" not in model or (model["times"] == times.T).all()):
        return by_slot(values - model["mu"][..., None])
    # A last slot takes the visits that the model does not describe.
    places = _slots(model, n_slots, times), np.arange(n_subjects)
    residuals = np.full((n_markers, n_slots + 1, n_subjects), np.nan)
    residuals[:, *places] = values - mean_values(model, times)
    return np.vstack([by_slot(residuals[:, :-1]), np.zeros(n_subjects)])[places]


def to_public(model: Parameters) -> Parameters:
    """Count time from zero, give the rate as φ, and drop the axis of a lone marker."""
    shown = {name: np.copy(value)[()] for name, value in model.items()}
    if "origin" in shown:
        origin, beta = shown.pop("origin"), shown["beta"]
        # Horner's scheme, once for each coefficient, shifts a polynomial.
        for last in range(beta.shape[1] - 1):
            for power in range(beta.shape[1] - 2, last - 1, -1):
                beta[:, power] -= origin * beta[:, power + 1]
        if len(D := shown.get("D", np.empty(0))) == 2 * len(origin):
            D[::2] -= origin[:, None] * D[1::2]
            D[:, ::2] -= origin * D[:, 1::2]
    if "rate" in shown:
        shown["phi"] = np.exp(-shown.pop("rate"))
    if count_markers(model) == 1:
        shown |= {n: shown[n][0] for n in _PER_MARKER if np.ndim(shown.get(n, 0))}
    return {n: v if np.ndim(v) else float(v) for n, v in shown.items()}


def from_public(given: Any) -> Parameters:
    """Check one class's parameters as a user wrote them."""
    if not isinstance(given, Mapping) or set(given) not in _FORMS:
        forms = "; ".join(", ".join(sorted(form, key=str.lower)) for form in _FORMS)
        raise ValueError(
            f"A class's parameters must be a dict with one of these sets of keys: "
            f"{forms}. Got {list(given) if isinstance(given, Mapping) else given!r}."
        )
    model: Parameters = {name: _numbers(name, value) for name, value in given.items()}
    mean_name = "mu" if "mu" in model else "beta"
    mean = model[mean_name] = np.atleast_2d(model[mean_name])
    if mean.ndim > 2 or not mean.size or (mean_name == "beta" and mean.shape[1] > 3):
        raise ValueError(
            f"{mean_name} has shape {mean.shape}. It needs one row a marker, and a row "
            "of beta holds 1 to 3 coefficients: of 1, t and t²."
        )
    n_markers = len(mean)
    if mean_name == "beta":
        model["origin"] = np.zeros(n_markers)
    sizes = {
        "D": [n_markers, 2 * n_markers],
        "Sigma": [n_markers],
        "R": [len(np.atleast_2d(model.get("R", 0)))],
        "V": [mean.size],
    }
    for name in sizes.keys() & model.keys():
        model[name] = _covariance(name, np.atleast_2d(model[name]), sizes[name])
    if "sigma2" in model:
        model["sigma2"] = _each("sigma2", model["sigma2"], n_markers, 0, np.inf)
    if "phi" in model:
        shared = 1 if "Sigma" in model else n_markers
        with np.errstate(divide="ignore"):
            model["rate"] = -np.log(_each("phi", model.pop("phi"), shared, None, 1))
    if "rho" in model:
        (model["rho"],) = _each("rho", model["rho"], 1, -1, 1)
    if "times" in model:
        times = model["times"]
        if times.shape != (count_slots(model),) or (np.diff(times) <= 0).any():
            raise ValueError(f"times must hold {count_slots(model)} rising times.")
    return model


def _numbers(name: str, value: Any) -> Floats:
    try:
        numbers = np.array(value, dtype=np.float64, order="C")
    except TypeError, ValueError:
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} must hold finite numbers; got {value!r}.")
    return numbers


def _each(
    name: str, values: Floats, size: int, low: float | None, high: float
) -> Floats:
    """Check 1 or `size` values, above `low` (None: from 0) and below `high`."""
    inside = (values >= 0 if low is None else values > low) & (values < high)
    if values.shape not in [(), (size,)] or not inside.all():
        raise ValueError(
            f"{name} must be one number{f' or {size}' if size > 1 else ''} in "
            f"{'[0' if low is None else f'({low}'}, {high}); got {values.tolist()}."
        )
    return np.full(size, values)


def _covariance(name: str, matrix: Floats, sizes: list[int]) -> Floats:
    if matrix.shape not in [(size, size) for size in sizes]:
        shapes = " or ".join(f"{size} by {size}" for size in sizes)
        raise ValueError(f"{name} must be {shapes}; its shape is {matrix.shape}.")
    deviations = np.sqrt(np.abs(matrix.diagonal()))
    deviations[deviations == 0] = 1
    scaled = matrix / deviations / deviations[:, None]
    # Random effects may be singular: the residuals keep a profile's density finite.
    kind, floor = ("semidefinite", -1e-9) if name == "D" else ("definite", 0)
    if not np.allclose(scaled, scaled.T) or np.linalg.eigvalsh(scaled)[0] <= floor:
        raise ValueError(f"{name} must be symmetric and positive {kind}.")
    return matrix
