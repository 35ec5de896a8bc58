"""Draw the manual's figures: python docs/examples/report_figures.py [folder]"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image
from sklearn.pipeline import make_pipeline

from skdtcomb import AutoCombiner, LogisticCombiner, diagnostic_report
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.model_selection import panel_curve
from skdtcomb.plot import MarkerCurveDisplay, PanelCurveDisplay
from skdtcomb.preprocessing import MarkerEncoder

NAMES = {
    "crp": "CRP (mg/L)",
    "d_dimer": "D-dimer (ng/mL)",
    **{name: name.capitalize() for name in ("albumin", "centre", "smoker")},
}


def save(display, path):
    display.figure_.savefig(path, dpi=110)
    plt.close(display.figure_)
    # A palette makes the file a third of the size.
    Image.open(path).convert("RGB").quantize(256).save(path, optimize=True)


def main(folder=Path(__file__).parents[1] / "images"):
    X, y = make_laboratory_table(600, n_centres=3, random_state=0)
    model = make_pipeline(MarkerEncoder(transform="log"), LogisticCombiner())
    Path(folder).mkdir(exist_ok=True)
    for columns, figures in [
        (["crp", "d_dimer", "albumin"], ["roc", "subgroups", "trade_off"]),
        (["crp", "albumin"], ["boundary"]),
    ]:
        shown = [*columns, "centre", "smoker"]
        report = diagnostic_report(
            model,
            X[columns],
            y,
            subgroups=X[["centre", "smoker"]],
            class_names=("No surgery", "Surgery"),
            display_names={name: NAMES[name] for name in shown},
        )
        for figure in figures:
            save(report.plot(figure), Path(folder, f"{figure}.png"))

    X, y = make_laboratory_table(random_state=0)
    curves = MarkerCurveDisplay.from_estimator(AutoCombiner(readable=True).fit(X, y))
    save(curves, Path(folder, "marker_curves.png"))
    sizes = PanelCurveDisplay(panel_curve(X, y, max_markers=5)).plot()
    save(sizes, Path(folder, "panel_curve.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
