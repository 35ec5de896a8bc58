"""Penalised, polynomial, spline and GAM fits against R and pygam.

Run with `python -m benchmarks.nonlinear`, with the extra pygam for that comparison.
Our times are of the public `fit`, which also checks the input and chooses a cut-off.
"""

import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.harness import REFERENCE, faster, header, markers, r_seconds, seconds
from skdtcomb import GAMCombiner, PenalizedCombiner, PolynomialCombiner, SplineCombiner
from skdtcomb.exceptions import ConstantScoreWarning
from skdtcomb.model_selection import PatientKFold

PENALTIES = {"lasso": 1.0, "elastic net": 0.5, "ridge": 0.0}


def laparotomy():
    data = pd.read_csv(REFERENCE / "data" / "laparotomy.csv")
    return data[["ddimer", "log_leukocyte"]].to_numpy(), (data.group == "needed") * 1


def cross_validated(name, model, X, y, design, target):
    """Time `model` against cv.glmnet on `design`, with our folds and our penalties."""
    folds = np.empty(len(y), int)
    for fold, (_, test) in enumerate(PatientKFold(10).split(X, y), start=1):
        folds[test] = fold
    ours = seconds(lambda: model.fit(X, y))
    peer = r_seconds(
        ["glmnet"],
        f"cv.glmnet(x, rows$y, family='binomial', alpha={model.l1_ratio}, "
        "foldid=rows$fold, lambda=path$alpha)",
        setup="x <- as.matrix(x)",
        x=design,
        rows={"y": y, "fold": folds},
        path={"alpha": model.alphas_},
    )
    faster(name, ours, "cv.glmnet", peer, target)


def penalized():
    header("Cross-validated penalties")
    X, y = laparotomy()
    a, b = X.T
    cubic = np.column_stack([a, a**2, a**3, b, b**2, b**3, a * b])
    for penalty, l1_ratio in PENALTIES.items():
        model = PolynomialCombiner(3, True, l1_ratio)
        name = f"{penalty}, cubic with interaction, 225 rows"
        cross_validated(name, model, X, y, cubic, 4 if penalty == "lasso" else 2)
    dlbcl = np.load(REFERENCE / "data" / "dlbcl.npz")
    for size, (X, y) in {
        "dlbcl, 240 x 7,399": (dlbcl["X"].astype(float), dlbcl["y"]),
        "20,000 x 30": markers(20_000, 30),
    }.items():
        for penalty, l1_ratio in PENALTIES.items():
            model = PenalizedCombiner(l1_ratio)
            cross_validated(f"{penalty}, {size}", model, X, y, X, 2)


def against_r(name, model, X, y, package, call):
    ours = seconds(lambda: model.fit(X, y))
    data = {"a": X[:, 0], "b": X[:, 1], "y": y}
    peer = r_seconds([package], f"{call}, family=binomial, data=d)", d=data)
    faster(f"{name}, {len(y):,} rows", ours, f"R's {call[:3]}", peer, 2)
    return ours


def pygam_seconds(X, y):
    """Time one fit at pygam's default penalty, without its search."""
    if not find_spec("pygam"):
        return np.nan
    from pygam import LogisticGAM

    return seconds(lambda: LogisticGAM().fit(X, y))


def curves():
    header("Curves of two markers")
    for X, y in (laparotomy(), markers(20_000)):
        ours = against_r("GAM", GAMCombiner(), X, y, "gam", "gam(y ~ s(a, 4) + s(b, 4)")
        faster(f"GAM, {len(y):,} rows", ours, "pygam", pygam_seconds(X, y), 2)
    for X, y in (laparotomy(), markers(100_000)):
        for name, model, term in [
            ("B-splines", SplineCombiner(), "bs({}, df=4)"),
            ("Natural splines", SplineCombiner("natural"), "ns({}, df=4)"),
            ("Cubic", PolynomialCombiner(), "poly({}, 3, raw=TRUE)"),
        ]:
            call = f"glm(y ~ {term.format('a')} + {term.format('b')}"
            against_r(name, model, X, y, "splines", call)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConstantScoreWarning)
    penalized()
    curves()
