"""Checks that several inputs describe the same rows."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd


def check_aligned(**inputs: Any) -> None:
    """Refuse inputs whose lengths or pandas indexes disagree. None is passed over."""
    given = {name: data for name, data in inputs.items() if data is not None}
    lengths = {name: _length(name, data) for name, data in given.items()}
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name} has {size}" for name, size in lengths.items())
        raise ValueError(f"Found inconsistent numbers of samples: {sizes}.")
    indexed = [
        (name, data.index)
        for name, data in given.items()
        if isinstance(data, pd.Series | pd.DataFrame)
    ]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if first.equals(index):
            continue
        for row, (left, right) in enumerate(zip(first, index, strict=True)):
            if left != right:
                raise ValueError(
                    f"The indexes of {first_name} and {name} disagree: row {row} is "
                    f"{left!r} in {first_name} and {right!r} in {name}. Align them "
                    f"with {name}.loc[{first_name}.index], or pass {name}.to_numpy() "
                    "if the rows are already in the same order."
                )


def _length(name: str, data: Any) -> int:
    if isinstance(data, str):
        raise ValueError(f"{name} is {data!r}. Pass the column, not its name.")
    if hasattr(data, "shape"):  # sparse matrices have no len
        shape = data.shape
    else:
        shape = (len(data),) if isinstance(data, Sized) else np.asarray(data).shape
    if not shape:
        raise ValueError(f"{name} must have a value for each row; got {data!r}.")
    return int(shape[0])
