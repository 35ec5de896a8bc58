"""The code in the manual runs."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    if "distributed" in text:
        pytest.importorskip("distributed")
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # Blank lines make a traceback show the line of the page.
        code = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(code, str(page), "exec"), namespace)


def test_quickstart(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "docs/examples/quickstart.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"Combination +0\.8[3-9]", printed)  # the true risk has 0.875
    assert re.search(r"The rule: 1 if expit\(.*interp\(crp, ", printed)
    assert "ferritin" in (tmp_path / "report.html").read_text(encoding="utf-8")
