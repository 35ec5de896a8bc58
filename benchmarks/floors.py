"""What floors and smoothed cut-offs give on new patients, where the truth is known.

Run with `python -m benchmarks.floors [part] [studies] [seconds a cell] [methods]`. The
parts are smoothed, average, confidence, families and nproc, which needs that package.
"""

import sys
import time
import warnings
from itertools import product

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from skdtcomb import CutoffClassifier, make_combiner
from skdtcomb.cutoffs import optimal_cutoff

FLOOR = 0.95
N = stats.norm


def same(x):
    return x


# Controls, cases, and how the laboratory reports a value. A list is a mixture.
MARKERS = {
    "normal": (N(), N(1.2), same),
    "normal, weak": (N(), N(0.6), same),
    "normal, strong": (N(), N(2.5), same),
    "unequal spread": (N(), N(1.5, 2), same),
    "log-normal": (N(), N(1.2), np.exp),
    "log-normal, unequal": (N(0, 0.5), N(1.1, 1.2), np.exp),
    "gamma": (stats.gamma(2), stats.gamma(2, scale=2.5), same),
    "heavy tails": (stats.t(3), stats.t(3, 1.5), same),
    "raised in half the cases": (N(), [(0.5, N()), (0.5, N(3))], same),
    "contaminated controls": ([(0.9, N()), (0.1, N(3, 2))], N(1.5), same),
    "rounded": (N(), N(1.2), lambda x: np.round(3 * x)),
    "detection limit": (N(), N(1.2), lambda x: np.exp(np.maximum(x, 0))),
}
SHAPES = {
    "normal": same,
    "skewed": np.exp,
    "tied": lambda X: np.round(2 * X).clip(-3),
}
# Cases, markers and their shape. There are twice as many controls.
DESIGNS = [(40, 16, "normal"), (50, 8, "skewed"), (57, 2, "tied"), (400, 4, "normal")]


def _parts(distribution):
    return distribution if isinstance(distribution, list) else [(1, distribution)]


def _draw(distribution, n, rng):
    shares, parts = zip(*_parts(distribution), strict=True)
    draws = np.array([part.rvs(n, random_state=rng) for part in parts])
    return draws[rng.choice(len(parts), n, p=shares), np.arange(n)]


def youden_loss_ratio(controls, cases, report, n, studies):
    """The true index that "smoothed" loses, over that which "empirical" loses."""
    rng, y = np.random.default_rng(n), np.arange(2 * n) < n
    latent = np.linspace(-30, 30, 60_001)
    index = sum(
        sign * share * part.cdf(latent)
        for sign, distribution in [(1, controls), (-1, cases)]
        for share, part in _parts(distribution)
    )
    seen = report(latent)
    best, losses = index[seen.searchsorted(seen)].max(), np.zeros(2)
    for _ in range(studies):
        score = report(np.append(_draw(cases, n, rng), _draw(controls, n, rng)))
        for place, method in enumerate(["smoothed", "empirical"]):
            cutoff = optimal_cutoff(y, score, method=method, direction="higher").cutoff
            losses[place] += best - index.take(seen.searchsorted(cutoff), mode="clip")
    return losses[0] / losses[1]


def smoothed(studies=400):
    print("| Marker | 25 a class | 100 | 400 |\n|---|---|---|---|")
    ratios = []
    for name, marker in MARKERS.items():
        ratios.append([youden_loss_ratio(*marker, n, studies) for n in (25, 100, 400)])
        print(f"| {name} | {' | '.join(f'{r:.2f}' for r in ratios[-1])} |", flush=True)
    print(f"Geometric mean {stats.gmean(ratios, None):.2f}, worst {np.max(ratios):.2f}")


def study(n_cases, n_markers, shape, seed):
    """Two markers are one standard deviation higher in cases. The others are noise."""
    y = np.arange(3 * n_cases) < n_cases
    X = np.random.default_rng(seed).normal(size=(len(y), n_markers))
    X[:, :2] += y[:, None]
    return SHAPES[shape](X), y


def true_rates(fit, design, studies, budget=np.inf, new_cases=1000):
    """Sensitivity and specificity of each study's rule, on new patients."""
    rates, start = [], time.process_time()
    while len(rates) < studies and time.process_time() - start < budget:
        predict = fit(*study(*design, seed=(0, len(rates))))
        X, y = study(new_cases, *design[1:], seed=(1, len(rates)))
        called = predict(X) == 1
        rates.append([called[y].mean(), 1 - called[~y].mean()])
    return np.array(rates)


def with_floor(name, **params):
    if name.endswith(":objective"):
        model = make_combiner(name.removesuffix(":objective")).set_params(
            objective="specificity", floor=FLOOR, cutoff_params=params
        )
    else:
        model = WRAPPED[name] if name in WRAPPED else make_combiner(name)
        model = clone(model).set_params(
            cutoff="sensitivity_at_least", cutoff_params={"sensitivity": FLOOR} | params
        )
    return lambda X, y: clone(model).fit(X, y).predict


WRAPPED = {
    "naive Bayes": CutoffClassifier(GaussianNB()),
    "SVC": CutoffClassifier(SVC()),
    "forest": CutoffClassifier(RandomForestClassifier(50, random_state=0)),
}
FAMILIES = [
    *("logistic", "scoring", "SL", "PT", "minmax", "stepwise", "add"),
    *("minmax:objective", "stepwise:objective"),
    *("lasso", "polyreg", "splines", "sgam", "auto", "additive", "panel", "points"),
    *("lda", "knn", "svmRadial", "rpart", *WRAPPED),
]


def _mean(values):
    return f"{values.mean():.3f} ± {stats.sem(values):.3f}"


def families(studies=300, budget=8, *names):
    """Each cell has `studies`, or as many as fit into `budget` seconds."""
    print("| Family |", *(f"{n} cases, {p} {shape} |" for n, p, shape in DESIGNS))
    print("|---" * (1 + len(DESIGNS)) + "|")
    for name in names or FAMILIES:
        rates = (true_rates(with_floor(name), d, studies, budget) for d in DESIGNS)
        print(f"| {name} |", *(f"{_mean(each[:, 0])} |" for each in rates), flush=True)


def average(studies=200):
    print("| Cases | Markers |", *(f"{shape} |" for shape in SHAPES))
    print("|---" * (2 + len(SHAPES)) + "|")
    for n_cases, n_markers in product([40, 57, 100, 400], [2, 16]):
        cells = (
            true_rates(with_floor("logistic"), (n_cases, n_markers, shape), studies)
            for shape in SHAPES
        )
        print(f"| {n_cases} | {n_markers} |", *(f"{_mean(c[:, 0])} |" for c in cells))


def confidence(studies=200, budget=15, *names):
    designs = [
        (45, 8, "normal"),
        (77, 16, "skewed"),
        (105, 2, "tied"),
        (400, 4, "normal"),
    ]
    print("| Family |", *(f"{n} cases, {p} {shape} |" for n, p, shape in designs))
    print("|---" * (1 + len(designs)) + "|")
    for name in names or ("logistic", "sgam", "stepwise", "SVC", "auto"):
        fit = with_floor(name, confidence_level=0.9)
        met = (
            true_rates(fit, d, studies, budget, 10_000)[:, 0] >= FLOOR for d in designs
        )
        print(
            f"| {name} |", *(f"{m.mean():.0%} of {len(m)} |" for m in met), flush=True
        )


def nproc(studies=100):
    from nproc import npc

    def peer(X, y):  # it bounds the errors in class 0, so the cases are that class
        test = npc()
        fit = test.npc(X, 1 - y, "logistic", alpha=1 - FLOOR, delta=0.1)
        return lambda new: 1 - np.array(test.predict(fit, new)[0])

    print("| Cases | Markers | Floor met | Specificity | The same for nproc | |")
    print("|---" * 6 + "|")
    for design in product([100, 200, 400], [2, 8], ["normal"]):
        cells = []
        for fit in (with_floor("logistic", confidence_level=0.9), peer):
            sensitivity, specificity = true_rates(
                fit, design, studies, new_cases=5000
            ).T
            cells += [f"{(sensitivity >= FLOOR).mean():.0%}", _mean(specificity)]
        print(f"| {design[0]} | {design[1]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {f.__name__: f for f in (smoothed, average, confidence, families, nproc)}
    for part in sys.argv[1:2] or list(parts)[:-1]:
        parts[part](*map(int, sys.argv[2:4]), *sys.argv[4:])
