"""The best linear score of any number of features, from searches over two.

For two features the result is exact. Beyond that the problem is NP-hard, and the
result is a local optimum: the best pair, extended greedily, then refined.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..glm.logistic import fit_logistic
from ..linear import linear_score
from ..moments import one_observation, unless_equal, weighted_quantiles
from ..ranks.counts import count_table
from .objective import Objective
from .plane import TIE, Feature, make_plane

_MAX_SWEEPS = 10
# A sweep that gains less than this ends the refinement.
_SMALL_GAIN = 1e-4
_RANDOM_DIRECTIONS = 10
# Local optima differ by a few rows, so more starts pay only in small samples.
_NUDGES = 3
_SMALL_SAMPLE = 2_000
# In a large one the objective is nearly smooth, and needs no more random directions
# than there are features.
_LARGE_SAMPLE = 50_000
_LEVELS = np.array([0, 0.005, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995, 1])


class Step(NamedTuple):
    """The feature that entered, if any, and the objective after that."""

    stage: str
    feature: int | None
    value: float


class Solution(NamedTuple):
    """Weights on the features, the proven gap or NaN, and the way there."""

    weights: Floats
    gap: float
    path: list[Step]


class _Score(NamedTuple):
    weights: Floats
    value: float
    gap: float = 0.0


def search_weights(
    X: Floats,
    offsets: Floats,
    positive: Bools,
    weights: Floats,
    objective: Objective,
    *,
    max_features: int | None = None,
    sparse: bool = False,
) -> Solution:
    """Return weights whose score rises with disease; the largest, scaled, is 1 or -1.

    `offsets` were subtracted from the columns earlier, and tell their rounding error.
    With `sparse`, the second feature too enters only if it helps.
    """
    search = _Search(X, offsets, positive, weights, objective)
    n_features = len(search.features)
    if n_features == 0:
        return Solution(np.zeros(X.shape[1]), 0.0, [])
    limit = min(n_features, max_features or n_features)
    scores = search.forward(limit, sparse)
    path = search.steps("forward", scores)
    best = scores[-1]
    if limit > 2:
        refined = search.refine_from_several_starts(best, limit)
        if refined.value > best.value + TIE:
            path += search.steps("refinement", [refined], best)
        best = refined._replace(gap=np.nan)
    raw = np.zeros(X.shape[1])
    scaled = best.weights / search.scale
    raw[search.columns] = scaled / np.abs(scaled[np.abs(best.weights).argmax()])
    return Solution(raw, best.gap, path)


class _Search:
    def __init__(
        self,
        X: Floats,
        offsets: Floats,
        positive: Bools,
        weights: Floats,
        objective: Objective,
    ) -> None:
        self.positive, self.objective = positive, objective
        self.weights, self.signed = weights, np.where(positive, weights, -weights)
        self.unequal_weights = unless_equal(weights)
        # An outlier inflates the SD, and would squeeze all crossings into one corner.
        quantiles = np.array([weighted_quantiles(x, weights, _LEVELS) for x in X.T])
        ranges = quantiles[:, 5:] - quantiles[:, 3::-1]
        self.columns = np.flatnonzero(ranges[:, -1] > 0)
        median, ranges = quantiles[self.columns, 4], ranges[self.columns]
        self.scale = np.where(ranges > 0, ranges, np.inf).min(axis=1)
        self.scaled = np.asfortranarray((X[:, self.columns] - median) / self.scale)
        self.magnitudes = 1 + (np.abs(median) + offsets[self.columns]) / self.scale
        self.features = list(
            map(Feature, self.scaled.T, self.magnitudes.tolist(), strict=True)
        )
        self.units = np.eye(len(self.columns))
        self.rng = np.random.default_rng(0)
        self.n_rows = weights.sum() / one_observation(weights)

    def forward(self, limit: int, sparse: bool) -> list[_Score]:
        """Return the score after each feature has entered."""
        singles = [self._single(j) for j in range(len(self.units))]
        ranked = sorted(range(len(singles)), key=lambda j: -round(singles[j].value, 11))
        single = singles[ranked[0]]
        if limit == 1:
            return [single]
        pair, gap = None, 0.0
        for first, second in combinations(ranked, 2):
            # With a bar, most pairs stop early. The first has none, to prove its gap.
            bar = -np.inf if pair is None else pair.value + 2 * TIE
            if found := self._turn(
                self.units[first], self.features[first], second, bar
            ):
                pair, stronger, gap = found, singles[first], max(gap, found.gap)
            if self._is_perfect(pair):
                break
        if pair is None or pair.value < single.value + (TIE if sparse else -TIE):
            return [single._replace(gap=gap)]
        scores = [stronger, pair]
        while len(scores) < limit and (extended := self._extend(scores[-1], ranked)):
            scores.append(extended)
        return scores

    def _single(self, j: int) -> _Score:
        """Return a feature alone, with its better sign."""
        counts = count_table(self.scaled[:, j], self.positive, self.unequal_weights)
        rising, falling = map(self.objective.of_counts, (counts, counts.negated()))
        if falling > rising + TIE:
            return _Score(-self.units[j], falling)
        return _Score(self.units[j], rising)

    def _extend(self, score: _Score, ranked: list[int]) -> _Score | None:
        best, feature = score, self._feature(score.weights)
        for j in ranked:
            if not score.weights[j] and not self._is_perfect(best):
                bar = best.value + 2 * TIE
                best = self._turn(score.weights, feature, j, bar) or best
        return None if best is score else best

    def refine_from_several_starts(self, greedy: _Score, limit: int) -> _Score:
        """Refine the greedy score, the logistic one, and nudges of the best so far."""
        best = self._refine(greedy, limit)
        small = self.n_rows <= _SMALL_SAMPLE
        for attempt in range(1 + _NUDGES * small):
            if self._is_perfect(best):
                break
            start = self._nudged(best) if attempt else self._logistic(best, limit)
            if start.any():
                rival = self._refine(self._rate(start), limit)
                best = rival if rival.value > best.value + TIE else best
        return best

    def _logistic(self, score: _Score, limit: int) -> Floats:
        used = slice(None) if limit == len(self.units) else score.weights != 0
        slopes = np.zeros(len(self.units))
        # At their old distance from zero, the columns show how coarse they are.
        columns = self.scaled[:, used] + self.magnitudes[used]
        slopes[used], _ = fit_logistic(columns, self.positive, self.weights)
        return slopes

    def _nudged(self, score: _Score) -> Floats:
        return score.weights + 0.3 * self._random_direction(score)

    def _random_direction(self, score: _Score) -> Floats:
        direction = self.rng.normal(size=len(self.units)) * (score.weights != 0)
        return direction / np.linalg.norm(direction)

    def _refine(self, score: _Score, limit: int) -> _Score:
        """Search along each feature and along random directions, while that pays."""
        n_random = _RANDOM_DIRECTIONS
        if self.n_rows > _LARGE_SAMPLE:
            n_random = min(n_random, len(self.units))
        for _ in range(_MAX_SWEEPS):
            before = score.value
            feature = self._feature(score.weights)
            for j in range(len(self.units) + n_random):
                toward = j if j < len(self.units) else self._random_direction(score)
                # A move at equal value is kept: it centres the score on its plateau.
                bar = score.value - TIE / 2
                if isinstance(toward, int) and not score.weights[toward]:
                    if np.count_nonzero(score.weights) == limit or self._is_perfect(
                        score
                    ):
                        continue
                    bar = score.value + 2 * TIE
                if found := self._turn(score.weights, feature, toward, bar):
                    score, feature = found, self._feature(found.weights)
            if score.value < before + _SMALL_GAIN:
                break
        return score

    def _turn(
        self, weights: Floats, feature: Feature, toward: int | Floats, bar: float
    ) -> _Score | None:
        """Return a score's best mix with a feature or a direction, if at the bar."""
        if isinstance(toward, int):
            other_weights, other = self.units[toward], self.features[toward]
        else:
            other_weights, other = toward, self._feature(toward)
        optimum = self.objective.search(make_plane(feature, other, self.signed), bar)
        if optimum is None:
            return None
        own, added = optimum.weights()
        mixed = own * weights + added * other_weights
        found = self._rate(mixed, optimum.gap) if mixed.any() else None
        return found if found and found.value >= bar else None

    def _feature(self, weights: Floats) -> Feature:
        magnitude = float(np.abs(weights) @ self.magnitudes)
        return Feature(linear_score(self.scaled, weights), magnitude)

    def _rate(self, weights: Floats, gap: float = 0.0) -> _Score:
        weights = weights / np.linalg.norm(weights)
        score = linear_score(self.scaled, weights)
        value = self.objective.value(score, self.positive, self.unequal_weights)
        return _Score(weights, value, gap)

    def _is_perfect(self, score: _Score | None) -> bool:
        return score is not None and self.objective.reported(score.value) >= 1 - TIE

    def steps(
        self, stage: str, scores: list[_Score], previous: _Score | None = None
    ) -> list[Step]:
        """Describe each score by the features that the one before it lacks."""
        steps = []
        for score in scores:
            new = score.weights != 0
            if previous is not None:
                new &= previous.weights == 0
            entered: Ints = self.columns[new]
            value = self.objective.reported(score.value)
            steps += [Step(stage, j, value) for j in entered.tolist() or [None]]
            previous = score
        return steps
