"""A trained model of every kind, each small enough for an exact log Z."""

from functools import cache

import numpy as np

import steerlab as sl

MODELS = {
    "RBM": sl.RBM(10),
    "Gaussian RBM": sl.RBM(8, visible="gaussian"),
    "SteerRBM": sl.SteerRBM(3, 8),
    "Gaussian SteerRBM": sl.SteerRBM(3, 8, visible="gaussian", learn_sigma=True),
    "mirrored SteerRBM": sl.SteerRBM(3, transformations=sl.transforms.reflections(7, 4)),
    "TIRBM": sl.TIRBM(3, 4),
    "Gaussian TIRBM": sl.TIRBM(3, 4, visible="gaussian"),
    "ERIRBM": sl.ERIRBM(6, 2),
    "Gaussian ERIRBM": sl.ERIRBM(6, 2, visible="gaussian"),
    "DominantRBM": sl.DominantRBM(6, 2),
    "Gaussian DominantRBM": sl.DominantRBM(6, 2, visible="gaussian"),
    "OrientedRBM": sl.OrientedRBM(6, 4),
    "Gaussian OrientedRBM": sl.OrientedRBM(6, 4, visible="gaussian"),
    "Conv": sl.ConvSteerRBM(1, 4, filter_size=6, visible="binary"),
    "Gaussian Conv": sl.ConvSteerRBM(1, 8, filter_size=4),
    "oriented Conv": sl.ConvSteerRBM(1, filter_size=3, visible="oriented"),
}


@cache
def data(visible):
    if visible == "binary":
        return sl.datasets.rotated_shapes(300, size=7, noise=0.05, random_state=0).images
    if visible == "gaussian":
        photo = sl.datasets.photograph("camera", whitened=True)
        return sl.datasets.crops(photo, 5, 300, random_state=0)
    planted, states = np.zeros((300, 1, 4, 4, 4)), np.random.default_rng(0).integers(5, size=300)
    planted[:, 0, :, 1, 1] = planted[:, 0, :, 2, 2] = np.eye(5)[states, :4]
    return planted


@cache
def trained(name):
    X = data(MODELS[name].visible)
    return MODELS[name].set_params(n_iter=40, random_state=0).fit(X), X
