import numpy as np


def simulate(n_rows=100, shifts=(1.0, 0.5), seed=0):
    """Independent normal markers, whose means are `shifts` higher in the odd rows."""
    y = np.arange(n_rows) % 2
    noise = np.random.default_rng(seed).normal(size=(n_rows, len(shifts)))
    return noise + np.outer(y, shifts), y
