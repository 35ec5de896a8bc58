import pytest

from skdtcomb import (
    LogisticCombiner,
    available_methods,
    compare_combiners,
    make_combiner,
)


def test_names_work_in_any_letter_case():
    assert type(make_combiner("LOGISTIC")) is LogisticCombiner


def test_no_two_names_differ_only_in_letter_case():
    assert available_methods().index.str.lower().is_unique


def test_a_wrong_name_suggests_the_closest():
    with pytest.raises(ValueError, match="Did you mean 'logistic'"):
        make_combiner("logistik")


def test_a_wrong_parameter_is_refused():
    with pytest.raises(TypeError, match="ndigit"):
        make_combiner("scoring", ndigit=1)


DISTANCES = "euclidean manhattan chebyshev lorentzian avg kulczynski_d taneja"
OPERATORS = (
    f"add subtract multiply divide baseinexp expinbase {DISTANCES} kumar-johnson"
)
EXPECTED = {
    "logistic": "LogisticCombiner()",
    "scoring": "ScoringCombiner()",
    "PT": "PepeThompsonCombiner()",
    "PCL": "PepeCaiLangtonCombiner()",
    "TS": "TodorSaplacanCombiner()",
    "SL": "SuLiuCombiner()",
    "minimax": "MinimaxCombiner()",
    "minmax": "MinMaxCombiner()",
    "minmaxmedian": "MinMaxCombiner(extra='median', objective='youden')",
    "minmaxiqr": "MinMaxCombiner(extra='iqr', objective='youden')",
    "stepwise": "StepwiseCombiner()",
    **{name: f"OperatorCombiner(operator={name!r})" for name in OPERATORS.split()},
    "add": "OperatorCombiner()",
    "lasso": "PenalizedCombiner()",
    "ridge": "PenalizedCombiner(l1_ratio=0.0)",
    "elasticnet": "PenalizedCombiner(l1_ratio=0.5)",
    "polyreg": "PolynomialCombiner()",
    "ridgereg": "PolynomialCombiner(l1_ratio=0.0)",
    "lassoreg": "PolynomialCombiner(l1_ratio=1.0)",
    "elasticreg": "PolynomialCombiner(l1_ratio=0.5)",
    "quadratic": (
        "PolynomialCombiner(degree=2, interaction=True, l1_ratio=0.0, "
        "normal_scores=True)"
    ),
    "panel": "PanelCombiner()",
    "points": "PointsCombiner()",
    "auto": "AutoCombiner()",
    "additive": "AutoCombiner(readable=True)",
    "splines": "SplineCombiner()",
    "nsgam": "SplineCombiner(basis='natural')",
    "sgam": "GAMCombiner()",
    "pygam": "PyGAMCombiner()",
}


def test_each_combiner_name_means_its_method():
    names = available_methods().query("family != 'machine learning'").index
    assert {name: repr(make_combiner(name)) for name in names} == EXPECTED


def test_parameters_override_the_preset():
    assert make_combiner("elasticnet", l1_ratio=0.2).l1_ratio == 0.2


def test_a_method_without_a_counterpart_says_so(cancer):
    with pytest.raises(ValueError, match="'cForest' has no counterpart"):
        make_combiner("cForest")
    with pytest.raises(ValueError, match="'j48' has no counterpart"):
        compare_combiners(*cancer, ["logistic", "J48"], pos_label="malignant")


@pytest.mark.parametrize(
    ("name", "params", "operator"),
    [
        ("Kulczynski-d", {}, "kulczynski_d"),
        ("distance", {}, "euclidean"),
        ("distance", {"distance": "kulczynski-d"}, "kulczynski_d"),
        ("Distance", {"distance": "Taneja"}, "taneja"),
    ],
)
def test_the_spellings_of_dtcomb(name, params, operator):
    assert make_combiner(name, **params).operator == operator


@pytest.mark.parametrize("name", ["logistic", "glm"])
def test_a_risk_takes_the_direction_that_it_has(name, cancer):
    model = make_combiner(name, direction="higher", pos_label="benign")
    assert model.fit(*cancer).direction_ == "higher"


@pytest.mark.parametrize(("name", "side"), [("logistic", "lower"), ("PT", "higher")])
def test_a_direction_that_would_not_be_kept_is_refused(name, side):
    with pytest.raises(ValueError, match=f"cannot be forced {side}"):
        make_combiner(name, direction=side)


def test_only_a_distance_is_a_distance():
    with pytest.raises(ValueError, match="Unknown distance 'lasso'"):
        make_combiner("distance", distance="lasso")
