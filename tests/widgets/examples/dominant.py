import steerlab as sl


def example():
    digits = sl.datasets.digits().images[:64]
    model = sl.ERIRBM(9, 8, n_iter=1, random_state=0).fit(digits)
    return sl.widgets.DominantExplorer(model, digits[:10])
