import steerlab as sl


def example():
    X, sizes = sl.datasets.rotated_shapes(60, size=7, random_state=0).images, (10, 40)
    options = {"n_iter": 20, "random_state": 0}
    models = {
        "steerable RBM": [sl.SteerRBM(1, 4, **options).fit(X[:n]) for n in sizes],
        "RBM": [sl.RBM(4, **options).fit(X[:n]) for n in sizes],
    }
    return sl.widgets.DataSizeExplorer(models, sizes, X[:40], X[40:])
