"""Workbooks are filled in as staff would, and then recalculated by LibreOffice."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from skdtcomb import OperatorCombiner, PenalizedCombiner, Rule
from skdtcomb.exceptions import ConstantScoreWarning
from tests.rules.examples import FAMILIES, ILL, example

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("xlsxwriter")

TYPED = {
    "<0.5": 0.25, "≤ 0.5": 0.25, ">=5000": 7500, "<-2": -3, "<0": -0.5, " 3.5 ": 3.5,
    "1,25": None, "-": None, "1-2": None, "1.2.3": None, "3 mg": None, "NA": None,
    "5%": None, "1/2/2020": None, "<": None,
}  # fmt: skip


def special_cases():
    X = pd.DataFrame({"a": [1.5, 2.5, 3.5, 4.5], "b": [1.5, 1.2, 2.5, 3.0]})
    logs = OperatorCombiner("add", "log", 1).fit(X, [0, 0, 1, 1])
    filled = make_pipeline(SimpleImputer(), OperatorCombiner(power=1)).fit(X, X.a > 3)
    tenths = np.arange(1, 3000, 37)
    return {
        "typed": (
            Rule.from_coefficients({"a": 1}, cutoff=1),
            pd.DataFrame(list(TYPED)),
        ),
        "domain": (Rule.from_estimator(logs), X.assign(b=[0, -1, None, 1])),
        "filled": (Rule.from_estimator(filled), X.assign(a=[None, "", "n.d.", "<1"])),
        "one wrong": (Rule.from_estimator(filled), pd.DataFrame([[None, "n.d."]])),
        "at the cut-off": (
            Rule.from_coefficients({"a": 1, "b": -1}, cutoff=0.3),
            pd.DataFrame({"a": (tenths + 3) / 10, "b": tenths / 10}),
        ),
        "categories": (
            Rule.from_coefficients({"=1+1": {'a"*': 1, 2: 3}}, cutoff=2),
            pd.DataFrame([' A"*', 2, "2", 'a"b', 5]),
        ),
    }


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """Starting LibreOffice is slow, so it takes all workbooks at once."""
    if not shutil.which("soffice") and not os.environ.get("CI"):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    cases = {name: example(name)[:2] for name in FAMILIES} | special_cases()
    for name, (rule, rows) in cases.items():
        rows = rows[:40] if name in FAMILIES else rows
        rule.to_excel(path := folder / f"{name}.xlsx", n_rows=len(rows) + 1)
        book = openpyxl.load_workbook(path)
        for line, cells in enumerate(rows.astype(object).to_numpy(), 2):
            for column, value in enumerate([f"P{line}", *cells], 1):
                book["Patients"].cell(line, column, None if pd.isna(value) else value)
        book.save(path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    options = ["--headless", "--convert-to", "xlsx", "--outdir", folder / "done"]
    subprocess.run(
        ["soffice", profile, *options, *folder.glob("*.xlsx")],
        check=True,
        capture_output=True,
        timeout=600,
    )

    def sheet(name, title="Patients"):
        book = openpyxl.load_workbook(folder / "done" / f"{name}.xlsx", data_only=True)
        header, *rows = book[title].values
        return pd.DataFrame(rows, columns=header)

    return sheet


pytestmark = [pytest.mark.xdist_group("workbooks"), pytest.mark.slow]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_gives_the_calls_of_python(name, recalculated):
    rule, rows, calls = example(name)
    found = recalculated(name)
    assert list(found)[1 : 1 + len(rule.markers)] == rule.markers
    assert_array_equal(found.Call[:40], calls[:40])
    expected = rule.combination_score(rows[:40])
    assert_allclose(found.Score[:40].astype(float), expected, rtol=1e-9, atol=1e-12)
    assert found.loc[40, ["Score", "Call", "Note"]].isna().all()
    assert set(recalculated(name, "Checks").Agrees) == {"OK"}


def test_check_cases_lie_on_both_sides_and_are_no_patients(recalculated):
    checks = recalculated("logistic", "Checks")
    assert set(checks["Expected call"]) == {ILL, "o'k", "no call"}


def test_typed_text_is_read_as_in_python_or_not_at_all(recalculated):
    found = recalculated("typed")[:-1]
    assert_allclose(found.Score.astype(float), np.array([*TYPED.values()], float))
    assert set(found.Call[found.Score.isna()]) == {"no call"}
    assert set(found.Note[found.Score.isna()]) == {"Blank or unreadable: a"}


def test_values_outside_the_domain_get_no_call(recalculated):
    assert recalculated("domain").Call[:4].tolist() == ["no call"] * 3 + [0]


def test_a_blank_is_filled_in_but_wrong_text_is_not(recalculated):
    scores = recalculated("filled").Score[:4].astype(float)
    assert_allclose(scores, [4.5, 4.2, np.nan, np.nan])


def test_the_note_does_not_blame_a_blank_that_the_rule_allows_for(recalculated):
    assert recalculated("one wrong").Note[0] == "Blank or unreadable: b"


def test_rows_at_the_cutoff_are_positive(recalculated):
    assert set(recalculated("at the cut-off").Call[:-1]) == {1}


def test_categories_are_no_patterns_and_names_no_formulas(recalculated):
    found = recalculated("categories")
    assert found.columns[1] == "=1+1"
    assert_allclose(found.Score[:5].astype(float), [1, 3, 3, np.nan, np.nan])


def test_the_description_gives_each_range(recalculated):
    rule, _, _ = example("pipeline")
    lines = {
        row[0]: row[1:4] for row in recalculated("pipeline", "Rule").to_numpy().tolist()
    }
    crp = rule.definition.markers[0]
    assert lines["crp"] == [
        f"{crp.low:g} to {crp.high:g}",
        "A number",
        "Counts as the formula says",
    ]
    assert lines["sex"][1] == "female, male"


def test_staff_get_a_line_for_each_term_a_menu_and_a_limit_to_check(tmp_path):
    example("published")[0].to_excel(tmp_path / "rule.xlsx", n_rows=1)
    book = openpyxl.load_workbook(tmp_path / "rule.xlsx")
    assert [row[1] for row in book["Rule"].values][-4:] == [
        "0.3 * crp",
        "\N{MINUS SIGN}0.1 * `µg/L`",
        "{'male': 0.2, 'female': 0}[sex]",
        "\N{MINUS SIGN}0.6",
    ]
    (menu,) = book["Patients"].data_validations.dataValidation
    assert (str(menu.sqref), menu.formula1) == ("D2", '"male,female"')
    assert any(str(cell.value).startswith("<") for cell in book["Checks"][2][1:3])


@pytest.mark.parametrize("name", ["sgam", "products", "additive", "minmaxiqr"])
def test_formulas_keep_to_the_limits_of_excel(name, tmp_path):
    example(name)[0].to_excel(tmp_path / "rule.xlsx", n_rows=1)
    row = next(openpyxl.load_workbook(tmp_path / "rule.xlsx")["Patients"].iter_rows(2))
    for formula in (cell.value for cell in row if cell.data_type == "f"):
        assert len(formula) <= 8192
        assert np.cumsum([(c == "(") - (c == ")") for c in formula]).max() <= 64


def test_a_rule_that_is_too_large_is_refused_and_writes_nothing(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(20, 3000)), np.arange(20) % 2
    rule = Rule.from_estimator(PenalizedCombiner(0.0, 1.0).fit(X, y))
    with pytest.raises(ValueError, match=r"too large for a workbook.*readable=True"):
        rule.to_excel(tmp_path / "rule.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_rule_without_markers_is_refused(tmp_path):
    with pytest.warns(ConstantScoreWarning):
        model = PenalizedCombiner(alpha=10.0).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    with pytest.raises(ValueError, match="uses no marker"):
        Rule.from_estimator(model).to_excel(tmp_path / "rule.xlsx")
