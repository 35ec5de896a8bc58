"""Algorithms behind dtComb's names that scikit-learn lacks."""

from ._boosting import ComponentwiseBoosting as ComponentwiseBoosting
from ._gaussian import MixtureDiscriminant as MixtureDiscriminant
from ._gaussian import RobustDiscriminant as RobustDiscriminant
from ._linear import BayesianLogistic as BayesianLogistic
from ._linear import DistanceWeighted as DistanceWeighted
from ._linear import SparsePLS as SparsePLS
from ._linear import StabilizedDiscriminant as StabilizedDiscriminant
from ._mars import AdaptiveSplines as AdaptiveSplines
from ._rotation import SubsetRotation as SubsetRotation
