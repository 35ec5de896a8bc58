"""The machine-learning methods, under the names that dtComb takes from caret."""

import inspect
from functools import partial
from typing import Any

from sklearn.base import clone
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
_covariance = partial(_learner, options={"max_markers": 2000})

_NETWORK = MLPClassifier((5,), activation="logistic", solver="lbfgs", max_iter=100)
_DEEPER = MLPClassifier((5, 5), activation="tanh", solver="lbfgs", max_iter=100)
_ONE_LAYER, _TWO_LAYERS = [(1,), (3,), (5,)], [(3, 3), (5, 5)]
_COSTS, _LEAVES = [0.1, 1.0, 10.0], [15, 3]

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
    _learner("null", "The prevalence, whatever the markers", DummyClassifier()),
]
LEARNERS = {name: method for row in _ROWS for name, method in row.items()}

# dtComb's other names, for algorithms that scikit-learn lacks.
WITHOUT_COUNTERPART = [
    *("bagEarth", "bagEarthGCV", "bagFDA", "bagFDAGCV", "earth", "fda", "gcvEarth"),
    *("C5.0", "C5.0Rules", "C5.0Tree", "ctree", "ctree2", "evtree", "J48", "LMT"),
    *("JRip", "nodeHarvest", "OneR", "PART", "PRIM"),
    *("cforest", "ORFlog", "ORFpls", "ORFridge", "ORFsvm", "RRF", "RRFglobal", "wsrf"),
    *("rotationForest", "rotationForestCp", "gamboost", "glmboost", "xgbLinear"),
    *("dwdLinear", "dwdPoly", "dwdRadial", "sdwd", "dnn", "monmlp", "rbfDDA", "xyf"),
    *("hdda", "Linda", "loclda", "mda", "QdaCov", "rmda", "slda", "sparseLDA"),
    *("bayesglm", "gamLoess", "gpls", "msaenet", "plsRglm", "spls"),
]
