"""Warnings that callers may want to filter."""

__all__ = ["ConstantScoreWarning", "DirectionWarning"]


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
