"""A fitted rule as data, its writers, and looking inside fitted estimators."""

from ._classifier import EVEN_ODDS as EVEN_ODDS
from ._classifier import TINY as TINY
from ._classifier import ProbabilityRule as ProbabilityRule
from ._classifier import ScoreRule as ScoreRule
from ._formula import name_text as name_text
from ._formula import number_text as number_text
from ._formula import sum_text as sum_text
from ._inspect import criterion_text as criterion_text
from ._inspect import own_criterion as own_criterion
from ._inspect import steps_with_columns as steps_with_columns
from ._inspect import unwrap as unwrap
from ._inspect import used_markers as used_markers
from ._inspect import written_rule as written_rule
