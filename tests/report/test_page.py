import base64
import io
import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from skdtcomb import GAMCombiner, LogisticCombiner, ScoringCombiner, diagnostic_report
from tests.figures import AWKWARD, assert_legible, labels

FIGURES = ["roc", "distribution", "trade_off", "calibration", "decision_curve"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def markers(n=120, n_markers=2):
    y = np.arange(n) % 2
    return np.random.default_rng(0).normal(size=(n, n_markers)) + y[:, None], y


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def awkward():
    X, y = markers(n_markers=4)
    model = LogisticCombiner(pos_label="<b>ill</b>")
    X, y = pd.DataFrame(X, columns=AWKWARD), np.where(y, "<b>ill</b>", "$well$ & co")
    return diagnostic_report(model, X, y, prevalence=0.1)


@pytest.fixture(scope="module")
def page(awkward):
    return awkward.to_html()


def test_text_sets_held_out_before_apparent(awkward):
    text = str(awkward)
    held, apparent = awkward.auc_table.xs("Combination", level="name").itertuples()
    interval = rf"{held.auc:.3f} \({held.low:.3f} to {held.high:.3f}\)"
    assert re.search(rf"Combination +{interval} +<0.001 +{apparent.auc:.3f}\n", text)
    assert all(f"\n{name} " in text for name in AWKWARD)
    assert awkward.formula in text
    assert "nan" not in text


def test_printed_cutoffs_reproduce_the_calls():
    X, y = markers()
    report = diagnostic_report(ScoringCombiner(), X + 1e6, y)
    cutoff = float(re.search(r"x0 +>= (\S+)", str(report))[1])
    np.testing.assert_array_equal(
        X[:, 0] + 1e6 >= cutoff, X[:, 0] + 1e6 >= report.cutoffs.cutoff["x0"]
    )


def test_page_is_self_contained_and_escapes_text(awkward, page, tmp_path):
    assert "<script" not in page
    assert "<b>" not in page
    sources = re.findall(r'(?:src|href)="(.*?)"', page)
    assert len(sources) == len(FIGURES)
    for source in sources:
        data = base64.b64decode(source.removeprefix("data:image/png;base64,"))
        assert plt.imread(io.BytesIO(data)).std() > 0.05
    assert not plt.get_fignums()
    assert awkward.to_html(tmp_path / "report.html") is None
    assert (tmp_path / "report.html").read_text("utf-8") == page


@pytest.mark.parametrize("figure", FIGURES)
def test_figures_are_legible_and_say_which_sample_they_show(awkward, figure):
    for sample, words in [(None, "held out"), ("apparent", "apparent")]:
        display = awkward.plot(figure, sample=sample)
        assert display.ax_.get_title("left").endswith(words)
        assert_legible(display)
        shown = " ".join(text.get_text() for text in labels(display.ax_))
        assert sample is None or not re.search("band|interval", shown)
        if figure in ("roc", "decision_curve"):
            assert all(name in shown for name in AWKWARD)


def test_figures_that_do_not_apply_are_left_out_or_refused():
    X, y = markers()
    X[::9, 0] = np.nan
    report = diagnostic_report(make_pipeline(SimpleImputer(), ScoringCombiner()), X, y)
    X[:] = 0  # the report has its own copy
    assert np.ptp(report.plot("boundary").grid) > 3
    fragment = report._repr_html_()
    assert "<html" not in fragment
    assert 'alt="Decision boundary' in fragment
    assert "Calibration" not in fragment
    with pytest.raises(ValueError, match="no probabilities"):
        report.plot("calibration")
    with pytest.raises(ValueError, match="Did you mean 'trade_off'"):
        report.plot("tradeoff")


def test_decision_curve_moves_risks_to_the_stated_prevalence():
    X, y = markers(20_000, 1)
    report = diagnostic_report(LogisticCombiner(), X, y, prevalence=0.1)
    table = report.plot("decision_curve").tables["Combination"].set_index("threshold")
    # At a threshold equal to the prevalence, the best rule is Youden's: 2 Phi(1/2) - 1.
    assert table.net_benefit[0.1] == pytest.approx(0.1 * 0.383, abs=0.002)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        markers(8),
        (markers(5000)[0], np.arange(5000) < 5),
        (markers()[0] + 50 * markers()[1][:, None], markers()[1]),
        (np.maximum(markers()[0], 1.5), markers()[1]),
        (np.vstack([markers()[0][1:], [1e12, 0]]), np.roll(markers()[1], -1)),
        (markers()[0][:, [0, 0]], markers()[1]),
    ],
    ids=["8 rows", "5 cases", "separated", "detection limit", "outlier", "duplicates"],
)
def test_hard_data_gives_a_whole_page(X, y):
    report = diagnostic_report(LogisticCombiner(), X, y)
    assert report.auc_table.loc["held_out"].low.notna().all()
    page = report.to_html()
    assert page.count("<img") == 6
    assert not re.search(r">[^<]*\bnan\b", page)


@pytest.mark.parametrize(
    ("model", "folded"), [(GAMCombiner(), True), (LogisticCombiner(), False)]
)
def test_only_a_long_formula_is_folded_away(model, folded):
    report = diagnostic_report(model, *markers())
    page = unescape(report.to_html())
    assert f"</summary><pre>{report.formula}</pre>" in page
    assert (f"<pre>{report.rule.formula(digits=5)}</pre>" not in page) == folded


def test_a_decision_curve_names_its_prevalence():
    report = diagnostic_report(LogisticCombiner(), *markers(), prevalence=0.1)
    display = report.plot("decision_curve")
    assert "at a prevalence of 10%" in display.ax_.get_title("left")
    assert_legible(display)


def test_tables_and_text_need_no_extras():
    script = """
import sys
sys.modules.update(matplotlib=None, jinja2=None)
import skdtcomb
X, y = [[k % 7, k % 5 + k % 2] for k in range(40)], [k % 2 for k in range(40)]
report = skdtcomb.diagnostic_report(skdtcomb.LogisticCombiner(), X, y)
print(report, report.roc_coordinates, report._repr_html_())
for call in report.plot, report.to_html:
    try:
        call()
    except ImportError as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "Held out (95% CI)" in done.stdout
    assert done.stdout.count("pip install matplotlib jinja2") == 2


# A frame has a true phone width, which a browser window cannot always shrink to.
PROBE = """<iframe width="%d" height="800"></iframe><pre id="out"></pre><script>
const frame = document.querySelector("iframe");
frame.onload = () => {
  const page = frame.contentDocument, root = page.documentElement;
  out.textContent = JSON.stringify({
    text: page.body.innerText,
    scripts: page.scripts.length,
    images: [...page.images].filter(image => image.naturalWidth > 500).length,
    overflow: root.scrollWidth - root.clientWidth,
  });
};
frame.srcdoc = %s;
</script>"""


@pytest.mark.skipif(CHROMIUM is None, reason="no Chromium")
@pytest.mark.parametrize("width", [360, 1200])
def test_page_in_a_browser(page, width, tmp_path):
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE % (width, json.dumps(page).replace("<", "\\u003c")))
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --dump-dom"""
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    done = subprocess.run(
        [*command, probe.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )
    seen = json.loads(unescape(re.search('id="out">(.*?)</pre>', done.stdout)[1]))
    assert all(name in seen["text"] for name in [*AWKWARD, "<b>ill</b>", "$well$ & co"])
    assert (seen["scripts"], seen["images"], seen["overflow"]) == (0, len(FIGURES), 0)
