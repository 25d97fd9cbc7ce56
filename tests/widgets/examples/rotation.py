from steerlab.widgets import RotationExplorer


def example():
    return RotationExplorer()
