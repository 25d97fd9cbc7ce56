"""The models as scikit-learn estimators."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import steerlab as sl

DIGITS, LABELS = load_digits(return_X_y=True)
DIGITS = DIGITS / 16
MODELS = [sl.RBM(), sl.SteerRBM(), sl.TIRBM(), sl.ERIRBM(), sl.DominantRBM(), sl.OrientedRBM()]
MODELS += [sl.ConvSteerRBM(visible="binary", filter_size=5)]


def classifier(features):
    return Pipeline([("rbm", features), ("classify", LogisticRegression(C=100, max_iter=2000))])


@parametrize_with_checks([sl.RBM(8, visible="gaussian", n_iter=3)])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_grid_search_clone_and_pickle(model):
    X, y = DIGITS[:120].reshape(-1, 8, 8), LABELS[:120]
    pipeline = classifier(clone(model).set_params(n_iter=2, random_state=0))
    search = GridSearchCV(pipeline, {"rbm__n_components": [3, 5]}, cv=2, error_score="raise")
    best = search.fit(X, y).best_estimator_["rbm"]
    features = best.transform(X)
    assert features.shape == (120, search.best_params_["rbm__n_components"])
    assert len(best.get_feature_names_out()) == features.shape[1]
    assert_array_equal(pickle.loads(pickle.dumps(best)).transform(X), features)
    assert_array_equal(clone(best).fit_transform(X), features)
    with pytest.raises(NotFittedError, match="n_components changed"):
        best.set_params(n_components=7).transform(X)


def test_rbm_replaces_bernoulli_rbm():
    settings = {"n_components": 64, "learning_rate": 0.06, "batch_size": 10, "n_iter": 10}
    X = sparse.csr_matrix(DIGITS)
    ours, theirs = (
        classifier(kind(**settings, random_state=0, verbose=0)).fit(X[:1200], LABELS[:1200])
        for kind in (sl.RBM, BernoulliRBM)
    )
    assert ours.score(X[1200:], LABELS[1200:]) > theirs.score(X[1200:], LABELS[1200:]) - 0.02
    ours, theirs = ours["rbm"], theirs["rbm"]
    assert list(ours.get_feature_names_out()[:2]) == ["rbm0", "rbm1"]
    assert ours.gibbs(DIGITS).shape == DIGITS.shape

    for name in ours.PARAMETERS:
        setattr(ours, name, getattr(theirs, name))
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-5)
    binary = np.tile(DIGITS > 0.5, (10, 1)).astype(float)
    assert ours.score_samples(binary).mean() == pytest.approx(
        theirs.score_samples(binary).mean(), rel=0.06
    )
    assert_allclose(ours.score_samples(sparse.csr_matrix(binary)), ours.score_samples(binary))
