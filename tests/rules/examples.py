"""Tables, and fitted rules of every family, for the tests of each writer."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PowerTransformer,
)

from skdtcomb import LogisticCombiner, Rule, available_methods, make_combiner
from skdtcomb.preprocessing import MarkerEncoder

NUMBERS = ["crp", "µg/L", 'a"; --']
HEALTHY, ILL = "o'k", "=1+1"


def table(n_rows, seed):
    """Markers of one decimal, so that new rows fall on cut-offs and knots."""
    rng = np.random.default_rng(seed)
    sick = rng.random(n_rows) < 0.45
    values = np.exp(rng.normal(0.5 + 0.5 * sick[:, None], 0.45, (n_rows, 3))).round(1)
    X = pd.DataFrame(values, columns=NUMBERS)
    X["sex"] = np.where(rng.random(n_rows) < 0.3 + 0.3 * sick, "male", "female")
    X["centre"] = rng.integers(1, 4, n_rows)
    return X, np.where(sick, ILL, HEALTHY)


def with_blanks(X):
    return X.assign(crp=X.crp.mask(X.index % 7 == 0), sex=X.sex.mask(X.index % 11 == 0))


def with_limits(X):
    text = X.crp.map("{:g}".format).where(X.crp.notna(), None)
    return X.assign(crp=text.mask(X.crp < 1.2, "<1.2").mask(X.crp > 5, "> 5"))


def realistic_pipeline(classifier):
    numbers = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True),
        FunctionTransformer(np.log1p),
    )
    text = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop="if_binary")
    )
    columns = make_column_transformer(
        (numbers, ["crp"]),
        (PowerTransformer(), NUMBERS[1:2]),
        (MinMaxScaler(clip=True), NUMBERS[2:]),
        (text, ["sex"]),
        (OneHotEncoder(handle_unknown="ignore"), ["centre"]),
    )
    return make_pipeline(columns, classifier)


FAMILIES = [
    *(
        name
        for name, family in available_methods().family.items()
        if family != "machine learning" and name != "pygam"
    ),
    *("glm", "products", "standardised", "logarithms", "zones", "pipeline"),
    *("scikit-learn", "encoder", "published"),
]


@cache
def example(name):
    """Return a rule, new rows, and the calls that its estimator gives them."""
    (X, y), (new, _) = table(150, 0), table(120, 1)
    columns, prepare = NUMBERS, lambda rows: rows
    special = {
        "products": ("splines", {"interaction": True}),
        "standardised": ("euclidean", {"standardize": "tscore"}),
        "logarithms": ("add", {"marker_transform": "log", "power": 1}),
        "zones": ("subtract", {"power": 1, "cutoff": (-0.4, -2.3)}),
        "subtract": ("subtract", {"power": 1}),
    }
    if name == "published":
        points = {"crp": 0.3, "µg/L": -0.1, "sex": {"male": 0.2, "female": 0}}
        model = Rule.from_coefficients(
            points, intercept=-0.6, link="logit", cutoff=0.5, labels=(HEALTHY, ILL)
        )
        return model, new[model.markers], model.predict(new)
    if name in ("pipeline", "scikit-learn"):
        own = LogisticCombiner(pos_label=ILL)
        model = realistic_pipeline(own if name == "pipeline" else LogisticRegression())
        columns, prepare = X.columns, with_blanks
    elif name in ("encoder", "auto", "additive", "panel", "points"):
        model = make_pipeline(MarkerEncoder("log"), LogisticCombiner(pos_label=ILL))
        model = model if name == "encoder" else make_combiner(name, pos_label=ILL)
        columns, prepare = X.columns, lambda rows: with_limits(with_blanks(rows))
    else:
        method, params = special.get(name, (name, {}))
        model = make_combiner(method, pos_label=ILL, **params)
        columns = NUMBERS[:2] if name in ("baseinexp", "expinbase") else NUMBERS
    model.fit(prepare(X)[columns], y)
    rule, new = Rule.from_estimator(model), prepare(new)[columns]
    calls = model.predict_zone(new) if name == "zones" else model.predict(new)
    return rule, new[rule.markers], calls
