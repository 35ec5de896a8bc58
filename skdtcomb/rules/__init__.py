"""A fitted rule as data: its expression, its writers, and how to extract it."""

from ._arithmetic import Choice, Power, Product, Ranked, Sum
from ._classifier import EVEN_ODDS as EVEN_ODDS
from ._classifier import ZONES as ZONES
from ._classifier import ProbabilityRule as ProbabilityRule
from ._classifier import ScoreRule as ScoreRule
from ._cuts import TINY as TINY
from ._definition import Cut as Cut
from ._expression import Expression
from ._expression import Values as Values
from ._expression import used_columns as used_columns
from ._forest import Forest
from ._formula import name_text as name_text
from ._formula import number_text as number_text
from ._functions import FUNCTIONS as FUNCTIONS
from ._functions import Apply, Clip, Curve, Scale
from ._inputs import Blank, Category, Fill, Marker, Result
from ._inputs import ranks as ranks
from ._inspect import criterion_text as criterion_text
from ._inspect import own_criterion as own_criterion
from ._inspect import steps_with_columns as steps_with_columns
from ._inspect import unwrap as unwrap
from ._inspect import used_markers as used_markers
from ._on_paper import OnPaper
from ._on_paper import value_and_size as value_and_size
from ._operators import OPERATORS as OPERATORS
from ._operators import operator_score as operator_score
from ._operators import standardized as standardized
from ._operators import summary_score as summary_score
from ._operators import summary_weights as summary_weights
from ._rule import FormulaMixin as FormulaMixin
from ._rule import Rule
from ._steps import substitute as substitute
from ._undefined import finite_score as finite_score
from ._zones import has_two_cutoffs as has_two_cutoffs
from ._zones import predict_zone, zone_scores

__all__ = [
    "Apply",
    "Blank",
    "Category",
    "Choice",
    "Clip",
    "Curve",
    "Expression",
    "Fill",
    "Forest",
    "Marker",
    "OnPaper",
    "Power",
    "Product",
    "Ranked",
    "Result",
    "Rule",
    "Scale",
    "Sum",
    "predict_zone",
    "zone_scores",
]
