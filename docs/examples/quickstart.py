"""Combine two markers of breast cancer, and write a report on the best rule."""

from importlib.util import find_spec

from sklearn.datasets import load_breast_cancer

from skdtcomb import compare_combiners, diagnostic_report

data = load_breast_cancer(as_frame=True)
X = data.data[["mean radius", "mean texture"]]
y = data.target.map({0: "malignant", 1: "benign"})

print(
    "Comparing the linear methods. A first run takes seconds to compile.",
    flush=True,
)
methods = ["logistic", "scoring", "SL", "minimax", "PT", "PCL", "TS", "minmax"]
comparison = compare_combiners(X, y, methods, pos_label="malignant")
print(comparison, end="\n\n")

best = comparison.best_estimator
print("The rule:", best.formula(), end="\n\n", flush=True)

report = diagnostic_report(best, X, y)
if find_spec("matplotlib") and find_spec("jinja2"):
    report.to_html("report.html")
    print("The full report is in report.html.")
else:
    print(report)
    print("Install the plot extra to get this report as a page with figures.")
