"""Importing and running the package in unusual places."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import skdtcomb

ROOT = Path(skdtcomb.__file__).parents[1]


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
    extras |= {"xlsxwriter", "sklearn.ensemble"}
    code = f"import sys, skdtcomb; print(sorted({extras} & set(sys.modules)))"
    assert run(code, cwd=ROOT) == "[]"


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


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_file_is_compiled_again(suffix, tmp_path):
    code = (
        "import numpy as np; from skdtcomb._numerics import as_on_paper\n"
        "print(as_on_paper(np.array([2.2 - 1.9]), np.array([4.1])).item())"
    )
    options = {"cwd": ROOT, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}}
    run(code, **options)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    size = file.stat().st_size
    os.truncate(file, size // 2)
    assert run(code, **options) == "0.3"
    assert file.stat().st_size > size // 2


def test_threads_do_not_disturb_each_other(cancer):
    def decisions(name):
        return skdtcomb.make_combiner(name).fit(*cancer).decision_function(cancer[0])

    names = ["PT", "stepwise", "lasso", "sgam", "add", "minimax"]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(decisions, names * 4))
    np.testing.assert_allclose(together, list(map(decisions, names)) * 4, atol=1e-10)
