"""Warnings that callers may want to filter."""

__all__ = ["ConstantScoreWarning"]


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
