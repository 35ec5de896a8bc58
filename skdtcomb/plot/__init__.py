"""One display class for each figure. matplotlib is imported on use."""

from ._benefit import DecisionCurveDisplay
from ._bootstrap import BootstrapROCDisplay
from ._boundary import BoundaryDisplay
from ._calibration import CalibrationCurveDisplay
from ._comparison import ComparisonDisplay
from ._curves import MarkerCurveDisplay
from ._distribution import ScoreDistributionDisplay
from ._panel_curve import PanelCurveDisplay
from ._profiles import ProfileDisplay
from ._roc import ROCDisplay
from ._style import Display as Display
from ._style import require as require
from ._subgroups import SubgroupDisplay
from ._survival import HorizonCurveDisplay, KaplanMeierDisplay
from ._tradeoff import TradeOffDisplay
from ._visits import VisitCurveDisplay

__all__ = [
    "BootstrapROCDisplay",
    "BoundaryDisplay",
    "CalibrationCurveDisplay",
    "ComparisonDisplay",
    "DecisionCurveDisplay",
    "HorizonCurveDisplay",
    "KaplanMeierDisplay",
    "MarkerCurveDisplay",
    "PanelCurveDisplay",
    "ProfileDisplay",
    "ROCDisplay",
    "ScoreDistributionDisplay",
    "SubgroupDisplay",
    "TradeOffDisplay",
    "VisitCurveDisplay",
]
