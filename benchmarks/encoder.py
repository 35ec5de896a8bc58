"""MarkerEncoder beside scikit-learn's transformers: speed, and what blanks reveal."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer

from benchmarks.harness import faster, header, seconds
from skdtcomb import LogisticCombiner, MarkerEncoder
from skdtcomb.datasets import make_laboratory_table


def speed(n_rows):
    X, _ = make_laboratory_table(n_rows, n_centres=3, random_state=0)
    # The peer cannot read limits, so it gets them as numbers, outside its time.
    parsed = X.assign(
        **{c: X[c].str.lstrip("<>").astype(float) for c in X.columns[1:3]}
    )
    normal = QuantileTransformer(n_quantiles=11, output_distribution="normal")
    peer = make_column_transformer(
        (make_pipeline(normal, SimpleImputer()), list(X.columns[:7])),
        remainder=OneHotEncoder(drop="first", sparse_output=False),
    )
    ours = MarkerEncoder("normal")
    for step in "fit_transform", "transform":
        own = seconds(lambda step=step: getattr(ours, step)(X))
        other = seconds(lambda step=step: getattr(peer, step)(parsed))
        faster(f"{step}, {n_rows:,} × 10", own, "ColumnTransformer", other, 2)


def blank_noise(rng, n_rows):
    """Three noise markers, blank in 70% of controls and 10% of cases."""
    y = rng.random(n_rows) < 0.5
    X = rng.lognormal(size=(n_rows, 3))
    X[rng.random(X.shape) < np.where(y, 0.1, 0.7)[:, None]] = np.nan
    return X, y


def leak(n_studies=40):
    print("\nMean held-out AUC on noise with informative blanks, from 300 rows:")
    for model in LogisticCombiner(), HistGradientBoostingClassifier(max_iter=30):
        for filler in SimpleImputer(strategy="median"), MarkerEncoder():
            rng, areas = np.random.default_rng(0), []
            for _ in range(n_studies):
                fitted = make_pipeline(filler, model).fit(*blank_noise(rng, 300))
                X, y = blank_noise(rng, 2000)
                areas.append(roc_auc_score(y, fitted.decision_function(X)))
            print(
                f"{model} after {filler}: {np.mean(areas):.3f} (SD {np.std(areas):.3f})"
            )


if __name__ == "__main__":
    header("MarkerEncoder")
    speed(300)
    speed(300_000)
    leak()
