"""Warnings that callers may want to filter."""

__all__ = [
    "ConstantScoreWarning",
    "DirectionWarning",
    "FloorWarning",
    "OneClassWarning",
]


class ConstantScoreWarning(UserWarning):
    """A fitted score is the same for every training row.

    A lasso that selects no marker is the usual cause.

    Examples
    --------
    >>> import warnings
    >>> from skdtcomb.exceptions import ConstantScoreWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", ConstantScoreWarning)
    """


class DirectionWarning(UserWarning):
    """A score clearly falls with disease, and no `direction` was given.

    Examples
    --------
    >>> import warnings
    >>> from skdtcomb.exceptions import DirectionWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", DirectionWarning)
    """


class FloorWarning(UserWarning):
    """There are too few subjects for a floor to hold on new patients.

    The safest cut-off was taken, and the message gives the figure to expect.

    Examples
    --------
    >>> import warnings
    >>> from skdtcomb.exceptions import FloorWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", FloorWarning)
    """


class OneClassWarning(UserWarning):
    """A fitted rule makes the same call for every training row.

    A rare disease under "max_accuracy" or a cut-off of 0.5 is the usual cause.

    Examples
    --------
    >>> import warnings
    >>> from skdtcomb.exceptions import OneClassWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", OneClassWarning)
    """
