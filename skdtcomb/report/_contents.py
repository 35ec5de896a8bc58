"""The sections of a report, in order. A new one is listed here and nowhere else."""

from ._accuracy import Accuracy
from ._added_value import AddedValue
from ._benefit import Benefit
from ._calibration import RiskCalibration
from ._card import PanelChoice, PointsCard
from ._discrimination import Discrimination
from ._methods import Methods
from ._model import Model
from ._participants import Participants
from ._rule import TheRule
from ._section import Section
from ._subgroups import Subgroups
from ._summary import Summary
from ._survival import OverTime
from ._zones import Zones

SECTIONS: list[type[Section]] = [
    Summary,
    Participants,
    TheRule,
    PointsCard,
    PanelChoice,
    Model,
    Discrimination,
    AddedValue,
    Zones,
    Accuracy,
    OverTime,
    Subgroups,
    RiskCalibration,
    Benefit,
    Methods,
]
