"""The best few markers, with a readable score on them."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._numerics import Bools
from .._numerics.ensemble import evidence_weights
from .._numerics.panels import Limits, Panel, PanelSearch, panel_design
from .._public import public
from .._validation import check_params, number, optional
from ._auto import AutoCombiner
from ._auto_terms import FittedScore, fit_readable, nominal_columns
from ._base import SupportMixin
from ._data import TrainingData
from ._panel_limits import MOST_PANELS, panel_limits, required_mask, searched_markers

_RUNNERS_UP = 10


@public("skdtcomb")
class PanelCombiner(SupportMixin, AutoCombiner):
    """The best few markers, with the readable score of `AutoCombiner` on them.

    Every panel within the limits is rated by the share of the outcome's variance that
    a ridge regression on its markers' normal scores explains. So markers that help
    only together are found, which a search that adds one at a time misses. It reads
    blanks, limits such as "<0.5" and categories, and a blank is never evidence.

    Parameters
    ----------
    max_markers : int or None, default=3
        The most markers in the panel. None leaves it to the budget.
    required : list of str or int, default=None
        Names or positions of columns that are in every panel, such as age and sex.
        They count towards neither `max_markers` nor `budget`. As in scikit-learn, an
        integer is always a position.
    costs : mapping or array-like of shape (n_features,), default=None
        The cost of each marker, by name or in the order of the columns.
    budget : float, default=None
        The most that the panel's markers may cost together.
    max_panels : int or None, default=5_000_000
        The most panels to rate. If there are more, all those of a shortlist are: the
        markers that rank highest at any step of forward selection. None insists on
        every panel, up to 10 billion.
    cutoff : str, callable or float, default="youden"
        A criterion of `cutoffs.optimal_cutoff`, or a fixed probability. For a
        calibrated risk Youden's cut-off is the prevalence, so that is taken, unless
        `cutoff_params` ask for something else.
    cutoff_params : dict, default=None
        Parameters of the criterion.
    pos_label : label, default=None
        The diseased class. None means ``classes_[1]``.

    Attributes
    ----------
    markers_ : list of str
        The chosen markers, without the required ones.
    cost_ : float
        Their summed cost, or NaN without `costs`.
    explained_ : float
        The panel's rating. It flatters the panel; `panel_curve` does not.
    runners_up_ : DataFrame
        The next ten panels: their markers, cost and rating (explained), and
        relative_likelihood, by how much less well they fit. Above about 0.1, the data
        hardly tell a panel from the chosen one.
    exhaustive_ : bool
        Whether every panel was rated.
    shortlist_ : list of str
        The markers whose panels were rated. If `exhaustive_`, these are all that vary,
        are within the budget and are not required.
    threshold_ : float
        A probability at or above it is positive.

    See Also
    --------
    skdtcomb.model_selection.panel_curve : Held-out AUC by the panel's size or cost.

    Examples
    --------
    >>> from skdtcomb import PanelCombiner
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> X, y = make_laboratory_table(600, random_state=0)
    >>> model = PanelCombiner(2, required=["age"]).fit(X, y)
    >>> model.markers_, model.exhaustive_
    (['d_dimer', 'leukocytes'], True)
    >>> list(X.columns[model.get_support()])
    ['age', 'd_dimer', 'leukocytes']
    """

    _checks: ClassVar[dict[str, Any]] = {
        "max_markers": optional(number(1, integer=True)),
        "budget": optional(number(0)),
        "max_panels": optional(number(2, MOST_PANELS, integer=True)),
    }
    readable = True

    def __init__(
        self,
        max_markers: int | None = 3,
        *,
        required: Any = None,
        costs: Any = None,
        budget: float | None = None,
        max_panels: int | None = 5_000_000,
        cutoff: Any = "youden",
        cutoff_params: dict[str, Any] | None = None,
        pos_label: Any = None,
    ) -> None:
        self.max_markers = max_markers
        self.required = required
        self.costs = costs
        self.budget = budget
        self.max_panels = max_panels
        self.cutoff = cutoff
        self.cutoff_params = cutoff_params
        self.pos_label = pos_label

    def _limits(self, names: list[str]) -> tuple[Limits, Bools]:
        """Return the limits on a table with these columns, and its required ones."""
        params = check_params(self)
        required = required_mask(self.required, names)
        limits = panel_limits(
            params.max_markers, self.costs, params.budget, names, required
        )
        return limits, required

    def _fit_terms(self, data: TrainingData) -> FittedScore:
        X, positive, names = data.markers, data.positive, list(data.names)
        limits, required = self._limits(names)
        weights = evidence_weights(X, positive, data.weights, data.groups)
        design, owner = panel_design(X, nominal_columns(data), positive, weights)
        search = PanelSearch(design, owner, required, positive, weights)
        usable = np.unique(owner[~required[owner]])
        usable = usable[limits.costs[usable] <= limits.budget]
        searched = searched_markers(search, limits, usable, self.max_panels)
        panels = search.best(limits, searched, 1 + _RUNNERS_UP)
        self.exhaustive_ = len(searched) == len(usable)
        self.shortlist_ = [names[j] for j in searched]
        self._describe(panels, limits, names, weights.sum())
        columns = np.union1d(panels[0].markers, np.flatnonzero(required)).tolist()
        # With none, what the budget allows is constant, and so will the score be.
        return fit_readable(data, columns or [int(limits.costs.argmin())])

    def _describe(
        self, panels: list[Panel], limits: Limits, names: list[str], n_rows: float
    ) -> None:
        markers = [tuple(names[j] for j in panel.markers) for panel in panels]
        costs = np.array([limits.costs[panel.markers].sum() for panel in panels])
        if self.costs is None:
            costs[:] = np.nan
        explained = np.array([panel.explained for panel in panels])
        unexplained = np.maximum(1 - explained, 1e-300)
        likelihood = np.minimum(unexplained[0] / unexplained, 1) ** (n_rows / 2)
        self.markers_, self.cost_ = list(markers[0]), float(costs[0])
        self.explained_ = float(explained[0])
        self.runners_up_ = pd.DataFrame(
            {
                "markers": markers[1:],
                "cost": costs[1:],
                "explained": explained[1:],
                "relative_likelihood": likelihood[1:],
            },
            index=pd.RangeIndex(2, len(panels) + 1, name="rank"),
        )
