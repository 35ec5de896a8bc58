"""Values from R and the data behind them, which are kept outside the project."""

import json
import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

FOLDER = Path(
    os.environ.get("SKDTCOMB_REFERENCE_DIR", Path(__file__).parents[2] / "shared")
)
AVAILABLE = (FOLDER / "reference").is_dir()

needs_reference = pytest.mark.skipif(not AVAILABLE, reason="no reference folder")


@cache
def read_reference(name):
    return json.loads((FOLDER / "reference" / f"{name}.json").read_text())


def read_data(name):
    return pd.read_csv(FOLDER / "data" / f"{name.removesuffix('.csv')}.csv")


def reference_cases(name, keep=lambda case: True):
    """Parametrise a test's `case` over a reference file, or skip without it."""
    if not AVAILABLE:
        return needs_reference
    cases = [case for case in read_reference(name)["cases"] if keep(case)]
    assert cases, f"no case of {name}.json was kept"
    return pytest.mark.parametrize("case", cases)
