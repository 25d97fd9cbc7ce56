import steerlab as sl


def example():
    return sl.widgets.PatternExplorer()


def train(explorer):
    explorer.controls["Train"].click()
    explorer.wait()
    assert explorer.status.text.startswith("Fit 2")


OPERATE = {"Train": train}
