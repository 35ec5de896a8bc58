"""Linear scores."""

import numpy as np

from .arrays import Floats


def linear_score(X: Floats, coef: Floats) -> Floats:
    """Return ``X @ coef`` such that identical rows get identical bits, in any batch.

    BLAS does not promise that, and a last-bit difference breaks a tie.
    """
    used = np.flatnonzero(coef)
    score = np.zeros(len(X))
    # Blocks of rows stay in the cache while the columns are added in turn.
    for start in range(0, len(X), 4096):
        block, total = X[start : start + 4096], score[start : start + 4096]
        for column in used:
            total += coef[column] * block[:, column]
    return score
