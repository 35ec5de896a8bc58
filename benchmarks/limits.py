"""The largest tables that the manual names, each in a process with 4 GiB and 5 minutes.

Run with `python -m benchmarks.limits`, on Linux.
"""

import resource
import subprocess
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import markers
from benchmarks.inference import follow_up
from skdtcomb import MarkerEncoder, make_combiner
from skdtcomb.survival import HorizonClassifier

CASES = [
    *[(name, 1_000_000, 10) for name in ("auto", "additive", "panel", "points")],
    *[(name, 200, 20_000) for name in ("auto", "additive", "panel", "points")],
    ("auto", 5000, 2000),
    ("MarkerEncoder", 1_000_000, 30),
    ("HorizonClassifier", 1_000_000, 10),
]


def run(name, n_rows, n_markers):
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
    X, y = markers(n_rows, n_markers, signal=0.5)
    X[np.random.default_rng(1).random(X.shape) < 0.05] = np.nan
    if name == "MarkerEncoder":
        model = MarkerEncoder("normal")
    elif name == "HorizonClassifier":
        model, y = (
            HorizonClassifier(make_combiner("additive"), 0.6),
            follow_up(n_rows)[1],
        )
    else:
        model = make_combiner(name)
    start = time.process_time()
    model.fit(X, y)
    spent = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"| {name} | {n_rows:,} × {n_markers:,} | {spent:.0f} s | {peak:.1f} GiB |")


if __name__ == "__main__":
    if sys.argv[1:]:
        with threadpool_limits(1):
            run(*CASES[int(sys.argv[1])])
    else:
        print("| Method | Table | Fit | Peak of the process |\n" + "|---" * 4 + "|")
        for number in range(len(CASES)):
            sys.stdout.flush()
            subprocess.run([sys.executable, "-m", __spec__.name, str(number)])
