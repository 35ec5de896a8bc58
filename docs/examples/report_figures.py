"""Draw the manual's figures: python docs/examples/report_figures.py [folder]"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image
from sklearn.datasets import load_breast_cancer

from skdtcomb import LogisticCombiner, diagnostic_report
from skdtcomb.plot import ComparisonDisplay


def save(display, path):
    display.figure_.savefig(path, dpi=130)
    plt.close(display.figure_)
    # A palette makes the file a third of the size.
    Image.open(path).convert("RGB").quantize(256).save(path, optimize=True)


def main(folder=Path(__file__).parents[1] / "images"):
    data = load_breast_cancer(as_frame=True)
    X = data.data[["mean radius", "mean texture"]]
    y = data.target.map({0: "malignant", 1: "benign"})
    Path(folder).mkdir(exist_ok=True)

    report = diagnostic_report(LogisticCombiner(pos_label="malignant"), X, y)
    for figure in "roc", "distribution", "trade_off", "boundary":
        save(report.plot(figure), Path(folder, f"{figure}.png"))
    methods = ["logistic", "SL", "minmax", "sgam"]
    forest = ComparisonDisplay.from_estimator(methods, X, y, pos_label="malignant")
    save(forest, Path(folder, "comparison.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
