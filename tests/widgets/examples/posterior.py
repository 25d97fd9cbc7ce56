from steerlab.widgets import PosteriorExplorer


def example():
    return PosteriorExplorer()
