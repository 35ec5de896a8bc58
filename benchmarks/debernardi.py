"""Develop a urine panel for pancreatic cancer in one cohort; validate it in another.

The table is that of Debernardi et al. (2020), PLoS Medicine 17, e1003489, with the
columns patient_cohort, sample_origin, diagnosis, stage and those named below.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.pipeline import make_pipeline

from skdtcomb import LogisticCombiner, diagnostic_report
from skdtcomb.planning import accuracy_sample_size
from skdtcomb.preprocessing import MarkerEncoder

MARKERS = {
    "age": "Age (years)",
    "sex": "Sex",
    "plasma_CA19_9": "CA19-9 (U/mL)",
    "creatinine": "Creatinine (mg/mL)",
    "LYVE1": "LYVE1 (ng/mL)",
    "REG1B": "REG1B (ng/mL)",
    "TFF1": "TFF1 (ng/mL)",
}


def validate(table):
    X, y = table[list(MARKERS)], table.diagnosis == 3
    first = table.patient_cohort == "Cohort1"
    model = make_pipeline(MarkerEncoder(transform="log"), LogisticCombiner())
    model.fit(X[first], y[first])
    subgroups = {
        "Stage": table.stage.str.extract("(IV|I+)")[0],
        "Diagnosis": table.diagnosis.map({1: "Healthy", 2: "Benign", 3: "Cancer"}),
        "Centre": table.sample_origin,
        "sex": table.sex,
    }
    return diagnostic_report(
        model,
        X[~first],
        y[~first],
        cv="prefit",
        train=(X[first], y[first]),
        reference=["age", "sex", "plasma_CA19_9"],
        subgroups=pd.DataFrame(subgroups)[~first],
        prevalence=0.01,
        title="Urine markers with plasma CA19-9 for pancreatic cancer",
        class_names={False: "No cancer", True: "Cancer"},
        display_names=MARKERS,
    )


def main(data, folder):
    report = validate(pd.read_csv(data))
    print(report)
    rate = report.accuracy_table.estimate["held_out", "Combination", "sensitivity"]
    print("\nTo know that sensitivity to within 0.05, at a prevalence of 1%:")
    print(accuracy_sample_size(sensitivity=rate, half_width=0.05, prevalence=0.01))
    if folder:
        report.to_html(folder / "debernardi.html")
        report.to_excel(folder / "debernardi.xlsx")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the table, as a CSV file")
    parser.add_argument("--folder", type=Path, help="for the page and the workbook")
    main(**vars(parser.parse_args()))
