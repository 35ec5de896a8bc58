import pytest

from skdtcomb import LogisticCombiner, available_methods, make_combiner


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
