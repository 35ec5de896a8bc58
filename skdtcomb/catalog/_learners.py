"""The machine-learning methods, under the names that dtComb takes from caret."""

import inspect
from functools import partial
from typing import Any

from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from ..combiners import GAMCombiner, LogisticCombiner, PenalizedCombiner
from ..preprocessing import MarkerScaler
from ._combiners import Method
from ._models import (
    AdaptiveSplines,
    BayesianLogistic,
    ComponentwiseBoosting,
    DistanceWeighted,
    MixtureDiscriminant,
    RobustDiscriminant,
    SparsePLS,
    StabilizedDiscriminant,
    SubsetRotation,
)
from ._pls import PLSCombiner
from ._tuned import TunedCutoffClassifier

_ZSCORE = [("scale", MarkerScaler())]
# Trees work in single precision, where an offset or an outlier would tie all values.
_ROBUST = [*_ZSCORE, ("spread", RobustScaler())]
_OWN_PARAMS = inspect.signature(TunedCutoffClassifier).parameters


def _build(
    model: Any, grid: dict[str, list[Any]], steps: list[Any], /, **params: Any
) -> TunedCutoffClassifier:
    """Assemble an estimator. A parameter of the model is fixed, and leaves the grid."""
    own = {name: params.pop(name) for name in _OWN_PARAMS if name in params}
    if steps and "standardize" in params:  # the combiners scale by themselves
        scaler = MarkerScaler(params.pop("standardize") or "none")
        steps = [("scale", scaler), *steps[1:]]
    if unknown := sorted(params.keys() - model.get_params().keys()):
        raise TypeError(
            f"Neither TunedCutoffClassifier nor {type(model).__name__} has a "
            f"parameter {unknown[0]!r}."
        )
    pipeline = clone(Pipeline([*steps, ("model", model)]))
    pipeline["model"].set_params(**params)
    tuned = {f"model__{name}": grid[name] for name in grid if name not in params}
    own = {"param_grid": clone(tuned, safe=False)} | own
    return TunedCutoffClassifier(pipeline, **own)


def _learner(
    names: str,
    description: str,
    model: Any,
    steps: list[Any] = _ZSCORE,
    options: dict[str, Any] | None = None,
    **grid: list[Any],
) -> dict[str, Method]:
    build = partial(_build, model, grid, steps, **options or {})
    return dict.fromkeys(names.split(), Method("machine learning", description, build))


_trees = partial(_learner, steps=_ROBUST)
_combiner = partial(_learner, steps=[])
_kernel = partial(_learner, options={"max_rows": 20_000})
_process = partial(_learner, options={"max_rows": 3000})
_covariance = partial(_learner, options={"max_columns": 2000})
_robust = partial(_learner, options={"max_columns": 100})

_NETWORK = MLPClassifier((5,), activation="logistic", solver="lbfgs", max_iter=100)
_DEEPER = MLPClassifier((5, 5), activation="tanh", solver="lbfgs", max_iter=100)
_ONE_LAYER, _TWO_LAYERS = [(1,), (3,), (5,)], [(3, 3), (5, 5)]
_ROTATED = BaggingClassifier(
    Pipeline(
        [
            ("rotate", SubsetRotation()),
            ("tree", DecisionTreeClassifier(min_samples_leaf=7)),
        ]
    ),
    bootstrap=False,
)
_PENALTIES = [1.0, 0.1, 0.01, 0.001]
_COSTS, _LEAVES = [0.1, 1.0, 10.0], [15, 3]


def _splines(
    name: str, description: str, link: str, bagged: bool, tuned: bool
) -> dict[str, Method]:
    model, prefix = AdaptiveSplines(link=link), ""
    if bagged:
        model, prefix = BaggingClassifier(model, n_estimators=15), "estimator__"
    grid: dict[str, Any] = {f"{prefix}max_terms": [3, 6, None]} if tuned else {}
    return _learner(name, description, model, options={"max_columns": 200}, **grid)


def _kernel_features(**kernel: Any) -> list[Any]:
    """Coordinates in which a linear model is the kernel's model."""
    return [*_ZSCORE, ("kernel", KernelPCA(**kernel))]


# Grids run from simple to flexible, since the first of equally good settings wins.
_ROWS = [
    _learner(
        "knn",
        "Nearest neighbours",
        KNeighborsClassifier(),
        n_neighbors=[25, 15, 9, 5, 3],
    ),
    _learner(
        "kknn",
        "Nearest neighbours, weighted by inverse distance",
        KNeighborsClassifier(weights="distance"),
        n_neighbors=[25, 15, 9, 5, 3],
    ),
    _learner(
        "svmLinear svmLinear2",
        "Linear support vector machine, with squared hinge loss",
        LinearSVC(dual=False),
        C=[0.01, *_COSTS],
    ),
    _learner(
        "svmLinearWeights",
        "Linear support vector machine, with class weights",
        LinearSVC(dual=False),
        C=_COSTS,
        class_weight=[None, "balanced"],
    ),
    _kernel(
        "svmPoly",
        "Support vector machine with a polynomial kernel",
        SVC(kernel="poly", coef0=1.0),
        C=[0.1, 1.0],
        degree=[2, 3],
    ),
    _kernel(
        "svmRadial svmRadialCost",
        "Support vector machine with a radial kernel",
        SVC(),
        C=_COSTS,
    ),
    _kernel(
        "svmRadialSigma",
        "Support vector machine with a radial kernel of tuned width",
        SVC(),
        C=_COSTS,
        gamma=[0.01, "scale", 2.0],
    ),
    _kernel(
        "svmRadialWeights",
        "Support vector machine with a radial kernel and class weights",
        SVC(),
        C=_COSTS,
        class_weight=[None, "balanced"],
    ),
    _trees(
        "rf parRF ranger Rborist",
        "Random forest",
        RandomForestClassifier(),
        min_samples_leaf=_LEAVES,
    ),
    _trees(
        "extraTrees",
        "Extremely randomised trees",
        ExtraTreesClassifier(),
        min_samples_leaf=[5, 1],
    ),
    _trees(
        "ada adaboost",
        "AdaBoost of trees",
        AdaBoostClassifier(DecisionTreeClassifier(), learning_rate=0.5),
        estimator__max_depth=[1, 2],
    ),
    _trees(
        "gbm",
        "Stochastic gradient boosting of trees",
        GradientBoostingClassifier(n_estimators=50, subsample=0.5),
        max_depth=[1, 2, 3],
    ),
    _trees(
        "blackboost",
        "Gradient boosting of trees, with CART splits",
        GradientBoostingClassifier(n_estimators=50),
        max_depth=[1, 2, 3],
    ),
    _trees(
        "LogitBoost",
        "Newton boosting of stumps under logistic loss",
        GradientBoostingClassifier(max_depth=1, learning_rate=0.5),
        n_estimators=[10, 20, 40],
    ),
    _trees(
        "xgbTree",
        "Regularised second-order boosting of histogram trees",
        HistGradientBoostingClassifier(
            max_iter=50, min_samples_leaf=2, l2_regularization=1.0, early_stopping=False
        ),
        max_depth=[1, 2, 4],
    ),
    _trees("treebag", "Bagged trees", BaggingClassifier(n_estimators=25)),
    _trees(
        "AdaBag",
        "Bagged trees of tuned depth",
        BaggingClassifier(DecisionTreeClassifier(), n_estimators=50),
        estimator__max_depth=[2, 4],
    ),
    _trees(
        "rpart rpart1SE",
        "A pruned CART tree",
        DecisionTreeClassifier(),
        ccp_alpha=[0.03, 0.01, 0.003, 0.0003],
    ),
    _trees(
        "rpart2",
        "A CART tree of tuned depth",
        DecisionTreeClassifier(),
        max_depth=[1, 2, 3, 5],
    ),
    _learner(
        "mlp",
        "Neural network with one hidden layer",
        _NETWORK,
        hidden_layer_sizes=_ONE_LAYER,
    ),
    _learner(
        "nnet mlpWeightDecay",
        "Neural network with one hidden layer and weight decay",
        _NETWORK,
        hidden_layer_sizes=[(2,), (5,)],
        alpha=[0.3, 0.01],
    ),
    _learner(
        "mlpML",
        "Neural network with two hidden layers",
        _DEEPER,
        hidden_layer_sizes=_TWO_LAYERS,
    ),
    _learner(
        "mlpWeightDecayML",
        "Neural network with two hidden layers and weight decay",
        _DEEPER,
        hidden_layer_sizes=_TWO_LAYERS,
        alpha=[1.0, 0.1],
    ),
    _learner(
        "mlpSGD",
        "Neural network trained by stochastic gradient descent",
        MLPClassifier(activation="tanh", solver="sgd", learning_rate_init=0.05),
        hidden_layer_sizes=_ONE_LAYER,
    ),
    _learner(
        "avNNet",
        "Average of five neural networks from different starts",
        BaggingClassifier(_NETWORK, n_estimators=5, bootstrap=False),
        estimator__alpha=[0.3, 0.01],
    ),
    _learner("lda lda2", "Linear discriminant analysis", LDA()),
    _covariance(
        "sda",
        "Linear discriminant analysis with Ledoit-Wolf shrinkage",
        LDA(solver="lsqr", shrinkage="auto"),
    ),
    _covariance(
        "pda",
        "Linear discriminant analysis with a ridge penalty",
        LDA(solver="lsqr"),
        shrinkage=[0.5, 0.1, 0.001],
    ),
    _covariance("qda", "Quadratic discriminant analysis", QDA(tol=1e-12)),
    _covariance(
        "rda",
        "Quadratic discriminant analysis, shrunk towards the identity",
        QDA(tol=1e-12),
        reg_param=[0.9, 0.5, 0.1, 0.001],
    ),
    _learner("nb naive_bayes", "Gaussian naive Bayes", GaussianNB()),
    _learner(
        "pam",
        "Nearest shrunken centroids",
        NearestCentroid(priors="empirical"),
        shrink_threshold=[4.0, 2.0, 1.0, None],
    ),
    _combiner(
        "pls kernelpls simpls widekernelpls",
        "Partial least squares",
        PLSCombiner(),
        n_components=[1, 2, 3],
    ),
    _process(
        "gaussprRadial",
        "Gaussian process with a radial kernel",
        GaussianProcessClassifier(ConstantKernel(4.0) * RBF(), optimizer=None),
        kernel__k2__length_scale=[10.0, 3.0, 1.0],
    ),
    _process(
        "gaussprPoly",
        "Gaussian process with a polynomial kernel",
        GaussianProcessClassifier((0.1 * DotProduct() + 1.0) ** 2, optimizer=None),
        kernel__exponent=[1, 2, 3],
    ),
    _combiner("glm", "Logistic regression", LogisticCombiner()),
    _combiner("multinom plr", "Ridge logistic regression", PenalizedCombiner(0.0)),
    _combiner(
        "regLogistic",
        "Lasso or ridge logistic regression",
        PenalizedCombiner(cv=5),
        l1_ratio=[1.0, 0.0],
    ),
    _combiner(
        "glmnet ordinalNet",
        "Elastic-net logistic regression",
        PenalizedCombiner(cv=5),
        l1_ratio=[1.0, 0.55, 0.1],
    ),
    _combiner(
        "gam bam gamSpline",
        "Additive model of smoothing splines",
        GAMCombiner(),
        df=[1, 2, 4, 6],
    ),
    _splines("earth", "Adaptive regression splines (MARS)", "logistic", False, True),
    _splines("gcvEarth", "MARS, pruned by GCV alone", "logistic", False, False),
    _splines("bagEarth", "Bagged MARS", "logistic", True, True),
    _splines(
        "bagEarthGCV", "Bagged MARS, pruned by GCV alone", "logistic", True, False
    ),
    _splines(
        "fda", "Flexible discriminant analysis on MARS", "discriminant", False, True
    ),
    _splines("bagFDA", "Bagged flexible discriminants", "discriminant", True, True),
    _splines(
        "bagFDAGCV",
        "Bagged flexible discriminants, pruned by GCV alone",
        "discriminant",
        True,
        False,
    ),
    _learner(
        "glmboost",
        "Componentwise boosting of lines",
        ComponentwiseBoosting(),
        n_steps=[25, 100, 400],
    ),
    _learner(
        "gamboost",
        "Componentwise boosting of P-splines",
        ComponentwiseBoosting(smooth=True),
        options={"max_columns": 200},
        n_steps=[25, 75, 200],
    ),
    _covariance(
        "bayesglm", "Logistic regression with Cauchy priors", BayesianLogistic()
    ),
    _learner(
        "spls",
        "Sparse partial least squares",
        SparsePLS(),
        n_components=[1, 2, 3],
        eta=[0.9, 0.5, 0.1],
    ),
    _learner(
        "slda", "Stabilised linear discriminant analysis", StabilizedDiscriminant()
    ),
    _robust("Linda", "Robust linear discriminant analysis", RobustDiscriminant()),
    _robust(
        "QdaCov",
        "Robust quadratic discriminant analysis",
        RobustDiscriminant(pooled=False),
    ),
    _covariance(
        "mda",
        "Mixture discriminant analysis",
        MixtureDiscriminant(),
        n_subclasses=[2, 3, 4],
    ),
    _learner("rotationForest", "Rotation forest", _ROTATED, n_estimators=[10, 25]),
    _learner(
        "rotationForestCp",
        "Rotation forest of pruned trees",
        _ROTATED,
        estimator__tree__ccp_alpha=[0.01, 0.001],
    ),
    _learner(
        "dwdLinear",
        "Linear distance-weighted discrimination",
        DistanceWeighted(),
        alpha=_PENALTIES,
    ),
    _process(
        "dwdPoly",
        "Distance-weighted discrimination with a quadratic kernel",
        DistanceWeighted(),
        _kernel_features(kernel="poly", degree=2),
        alpha=_PENALTIES,
    ),
    _process(
        "dwdRadial",
        "Distance-weighted discrimination with a radial kernel",
        DistanceWeighted(),
        _kernel_features(kernel="rbf"),
        alpha=_PENALTIES,
    ),
    _learner("null", "The prevalence, whatever the markers", DummyClassifier()),
]
LEARNERS = {name: method for row in _ROWS for name, method in row.items()}

# dtComb's other names, for algorithms that neither scikit-learn nor this package has.
WITHOUT_COUNTERPART = [
    *("C5.0", "C5.0Rules", "C5.0Tree", "ctree", "ctree2", "evtree", "J48", "LMT"),
    *("JRip", "nodeHarvest", "OneR", "PART", "PRIM", "xgbLinear"),
    *("cforest", "ORFlog", "ORFpls", "ORFridge", "ORFsvm", "RRF", "RRFglobal", "wsrf"),
    *("sdwd", "dnn", "monmlp", "rbfDDA", "xyf"),
    *("hdda", "loclda", "rmda", "sparseLDA", "gamLoess", "gpls", "msaenet", "plsRglm"),
]
