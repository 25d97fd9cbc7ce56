from steerlab.widgets import EquivarianceExplorer


def example():
    return EquivarianceExplorer(n_samples=10)
