"""From a laboratory's table, with blanks, limits and categories, to a rule."""

from importlib.util import find_spec

from skdtcomb import AutoCombiner, PanelCombiner, Rule, diagnostic_report
from skdtcomb.datasets import make_laboratory_table

X, y = make_laboratory_table(400, random_state=0)
print(X.head(), "\nA first run takes some seconds to compile.\n", sep="\n", flush=True)

# The most accurate score, assessed on patients that it has not seen.
report = diagnostic_report(AutoCombiner(), X, y)
if find_spec("matplotlib") and find_spec("jinja2"):
    print(report.auc_table.loc["held_out", ["auc", "low", "high"]].round(3))
    report.to_html("report.html")
    print("The full report is in report.html.")
else:
    print(report)
    print("Install the plot extra to get this report as a page with figures.")

# Three markers that miss at most 5% of new cases, as a rule to hand over.
panel = PanelCombiner(
    max_markers=3, cutoff="sensitivity_at_least", cutoff_params={"sensitivity": 0.95}
)
rule = Rule.from_estimator(panel.fit(X, y))
print("\nThe rule:", rule.formula(digits=4))
print("Its calls for the first patients:", rule.predict(X[rule.markers][:5]))
