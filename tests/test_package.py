"""Importing and running the package in unusual places."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import skdtcomb


def run(code, **options):
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code],
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_loads_no_extra():
    extras = {"matplotlib", "jinja2", "imblearn", "pygam", "glmnet", "dask", "tqdm"}
    code = f"import sys, skdtcomb; print(sorted({extras} & set(sys.modules)))"
    assert run(code, cwd=Path(skdtcomb.__file__).parents[1]) == "[]"


def test_runs_where_nothing_can_be_cached(tmp_path):
    package = tmp_path / "skdtcomb"
    source = Path(skdtcomb.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even the superuser from writing there.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = str(package / "__pycache__")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    code = (
        "from skdtcomb import SuLiuCombiner\n"
        "print(SuLiuCombiner().fit([[0], [2]], [0, 1]).predict([[3]]))"
    )
    assert run(code, cwd=tmp_path, env=os.environ | homes) == "[1]"
    assert not list(tmp_path.rglob("*.nbi"))


def test_threads_do_not_disturb_each_other(cancer):
    def decisions(name):
        return skdtcomb.make_combiner(name).fit(*cancer).decision_function(cancer[0])

    names = ["PT", "stepwise", "lasso", "sgam", "add", "minimax"]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(decisions, names * 4))
    np.testing.assert_allclose(together, list(map(decisions, names)) * 4, atol=1e-10)
