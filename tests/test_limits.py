"""Requests that would explode are refused before they take the memory or the time."""

import subprocess
import sys
from pathlib import Path

import pytest

import skdtcomb

CAPPED = """
import resource
import numpy as np, pandas as pd
from skdtcomb import *
from skdtcomb.longitudinal import to_profiles

rng = np.random.default_rng(0)
y, wide = np.arange(200) % 2, rng.normal(size=(200, 5000))
long_y, long = np.arange(100_000) % 2, rng.normal(size=(100_000, 2))
ids = np.r_[np.arange(50_000), np.zeros(50_000, int)]
visits = pd.DataFrame({"id": ids, "t": np.arange(100_000), "x": long[:, 0]})

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for request in REQUESTS:
    try:
        eval(request)
    except ValueError as error:
        print(" ".join(str(error).split()))
"""
LIMITS = {
    "PepeThompsonCombiner().fit(wide, y)": "300",
    "StepwiseCombiner().fit(wide, y)": "300",
    "PolynomialCombiner(interaction=True, l1_ratio=1).fit(wide, y)": "50,000",
    "SplineCombiner(interaction=True).fit(wide, y)": "2,000",
    "GAMCombiner(interaction=True).fit(wide, y)": "2,000",
    "PanelCombiner(8, max_panels=None).fit(wide, y)": "10,000,000,000",
    "MarkerEncoder().fit(pd.DataFrame({'a': visits.t.astype(str) + 'x'}))": "100",
    "make_combiner('svmRadial').fit(long, long_y)": "20,000",
    "make_combiner('gaussprRadial').fit(long, long_y)": "3,000",
    "cutoffs.threshold_table(y, wide[:, 0], 'binormal', grid_step=1e-9)": "1,000,000",
    "cutoffs.bootstrap_cutoff(y, wide[:, 0], n_resamples=10**9)": "1000000",
    "to_profiles(visits, subject='id', time='t', markers=['x'])": "50,000,000",
}


@pytest.mark.skipif(
    sys.platform != "linux", reason="reads and caps memory as Linux does"
)
def test_refusals_name_the_limit_under_a_cap_on_memory():
    done = subprocess.run(
        [sys.executable, "-c", f"REQUESTS = {list(LIMITS)}\n{CAPPED}"],
        cwd=Path(skdtcomb.__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for message, limit in zip(done.stdout.splitlines(), LIMITS.values(), strict=True):
        assert limit in message
