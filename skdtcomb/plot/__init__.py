"""One display class for each figure. matplotlib is imported on use."""

from ._benefit import DecisionCurveDisplay
from ._bootstrap import BootstrapROCDisplay
from ._boundary import BoundaryDisplay
from ._calibration import CalibrationCurveDisplay
from ._calibration import calibration_table as calibration_table
from ._comparison import ComparisonDisplay
from ._distribution import ScoreDistributionDisplay
from ._profiles import ProfileDisplay
from ._roc import ROCDisplay
from ._style import Display as Display
from ._style import require as require
from ._tradeoff import TradeOffDisplay
from ._tradeoff import trade_off as trade_off
from ._visits import VisitCurveDisplay

__all__ = [
    "BootstrapROCDisplay",
    "BoundaryDisplay",
    "CalibrationCurveDisplay",
    "ComparisonDisplay",
    "DecisionCurveDisplay",
    "ProfileDisplay",
    "ROCDisplay",
    "ScoreDistributionDisplay",
    "TradeOffDisplay",
    "VisitCurveDisplay",
]
