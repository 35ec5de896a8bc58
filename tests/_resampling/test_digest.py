import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skdtcomb._resampling import table_digest

RNG = np.random.default_rng(0)
X = RNG.normal(size=(700, 3)).round(2)
X[5, 1], X[6, 2] = np.nan, 0.0
Y = RNG.random(700) < 0.3
ORDER = RNG.permutation(700)
LAB = pd.DataFrame(X).assign(
    sex=RNG.choice(["f", "m", None], 700), crp=RNG.choice(["<0.5", "1.2", "7"], 700)
)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        pd.DataFrame,
        np.ndarray.tolist,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(str),
        lambda X: np.where(X == 0, -0.0, np.where(np.isnan(X), -X, X)),
        lambda X: pd.DataFrame(X).astype("Float64"),
    ],
)
def test_container_row_order_and_label_names_do_not_count(form):
    labels = np.where(Y, "a", "b")[ORDER]
    assert table_digest(form(X[ORDER]), labels) == table_digest(X, Y)


def test_tables_with_text_agree_across_containers():
    expected = table_digest(LAB, Y)
    shuffled = LAB.iloc[ORDER]
    for table in shuffled, shuffled.to_numpy(), shuffled.to_numpy().tolist():
        assert table_digest(table, ~Y[ORDER]) == expected
    assert table_digest(LAB.replace("<0.5", "<0.4"), Y) != expected


def test_any_change_of_a_cell_a_label_or_a_pairing_counts():
    whole = RNG.integers(3, size=(60, 3)).astype(float)
    digests = [table_digest(whole, Y[:60]), table_digest(whole[1:], Y[1:60])]
    digests.append(table_digest(whole, np.roll(Y[:60], 1)))
    for column in range(3):
        changed = whole.copy()
        changed[:, column] = np.roll(whole[:, column], 1)
        digests.append(table_digest(changed, Y[:60]))
        for step in range(3, 100):
            changed = whole.copy()
            changed[0, column] += step
            digests.append(table_digest(changed, Y[:60]))
    assert len(set(digests)) == len(digests)


@pytest.mark.parametrize(
    "make",
    [
        lambda X: sparse.csr_matrix(np.nan_to_num(X)),
        lambda X: [f"note {row}" for row in X],
        lambda X: [{"a": row[0]} for row in X],
        lambda X: [row[: 1 + (row[0] > 0)] for row in X],
        lambda X: X[:, :, None],
    ],
)
def test_inputs_that_are_not_tables(make):
    assert table_digest(make(X[ORDER]), Y[ORDER]) == table_digest(make(X), Y)
    assert table_digest(make(X[ORDER]), Y) != table_digest(make(X), Y)


def test_outcomes_with_time_and_event():
    outcome = pd.DataFrame({"time": np.arange(700.0), "event": Y})
    records = outcome.to_records(index=False)
    assert table_digest(X[ORDER], records[ORDER]) == table_digest(X, outcome)
    assert table_digest(X, records[ORDER]) != table_digest(X, outcome)
