"""Timing beside a peer in the same run, as medians of processor time on one core."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

REFERENCE = Path(
    os.environ.get("SKDTCOMB_REFERENCE_DIR", Path(__file__).parents[2] / "shared")
)


def seconds(call, budget=1.0):
    """Median processor time of `call`: after a warm-up, 3 runs or `budget` seconds."""
    times = []
    with threadpool_limits(1):
        call()
        while len(times) < 3 or (sum(times) < budget and len(times) < 500):
            start = time.process_time()
            call()
            times.append(time.process_time() - start)
    return statistics.median(times)


def auc_seconds(y, score):
    """The time of one roc_auc_score call on the same rows."""
    return seconds(lambda: roc_auc_score(y, score), budget=0.5)


R_TIMER = """
run <- function() {{ {call} }}
timed <- function(n) sum(system.time(for (i in seq_len(n)) run())[1:2]) / n
first <- timed(1)
loops <- ceiling(0.1 / max(first, 0.001))
cat("\\n", if (first > 5) first else median(replicate(3, timed(loops))))
"""


def r_seconds(packages, call, setup="", rscript="Rscript", **tables):
    """Median processor time of an R call, or NaN where R or a package is missing.

    Each keyword is a table that R sees as a data frame of that name.
    """
    attach = "".join(f"suppressMessages(library({name}));" for name in packages)
    probe = [rscript, "-e", f"{attach}1"]
    if (
        not shutil.which(rscript)
        or subprocess.run(probe, capture_output=True).returncode
    ):
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        script = [attach]
        for name, table in tables.items():
            pd.DataFrame(table).to_csv(Path(folder, f"{name}.csv"), index=False)
            script.append(f"{name} <- read.csv('{name}.csv')")
        script += [setup, R_TIMER.format(call=call)]
        Path(folder, "run.R").write_text("\n".join(script))
        done = subprocess.run(
            [rscript, "run.R"],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return float(done.stdout.split()[-1])


def markers(n_rows, n_markers=2, signal=1.0, seed=0):
    """Correlated normal markers whose means are shifted by up to `signal` in cases."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    noise = rng.normal(size=(n_rows, n_markers)) + 0.5 * rng.normal(size=(n_rows, 1))
    return noise + signal * np.outer(y, np.linspace(1, 0.6, n_markers)), y


def header(title):
    print(f"\n### {title}\n")
    print("| Case | Time | Against | Measured | Target |\n|---|---|---|---|---|")


def faster(case, ours, peer_name, peer, target):
    """Print a row for a target of the form "`target` times as fast as the peer"."""
    ratio = peer / ours
    measured = "not installed" if np.isnan(ratio) else f"{short(ratio)} times as fast"
    against = peer_name if np.isnan(ratio) else f"{peer_name}, {_time(peer)}"
    _row(case, ours, against, measured, f"{target:,}", missed=ratio < target)


def within(case, ours, unit, target):
    """Print a row for a target of the form "at most `target` roc_auc_score calls"."""
    ratio, against = ours / unit, f"roc_auc_score, {_time(unit)}"
    measured = f"{short(ratio)} calls"
    _row(case, ours, against, measured, f"{target:,}", missed=ratio > target)


def _row(case, ours, against, measured, target, missed):
    target += " (missed)" if missed else ""
    print(f"| {case} | {_time(ours)} | {against} | {measured} | {target} |", flush=True)


def short(value):
    return (
        f"{value:,.0f}"
        if value >= 20
        else f"{value:.1f}"
        if value >= 1
        else f"{value:.2f}"
    )


def _time(value):
    return f"{short(value)} s" if value >= 1 else f"{short(value * 1000)} ms"
