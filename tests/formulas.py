"""Running a rule's formula as Python, one row at a time."""

import re

import numpy as np
import pandas as pd
from scipy import special

FUNCTIONS = {
    name: getattr(np, name)
    for name in "log log1p log2 log10 sqrt exp sin cos isnan interp".split()  # noqa: SIM905
} | {"expit": special.expit, "xlogy": special.xlogy, "isna": pd.isna}


def formula_calls(formula, X):
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X).rename(columns="x{}".format)
    text = re.sub(
        "`((?:[^`]|``)*)`", lambda m: f"row[{m[1].replace('``', '`')!r}]", formula
    )
    code = compile(text, "formula", "eval")
    rows = X.to_dict("records")
    return [eval(code, row | FUNCTIONS | {"row": row}) for row in rows]
