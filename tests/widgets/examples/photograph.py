import steerlab as sl


def example(image=None):
    model = sl.ConvSteerRBM(1, 8, n_iter=0, random_state=0)
    model.fit([sl.datasets.photograph("coins", whitened=True)])
    return sl.widgets.PhotographExplorer(model, image)


def hold_upright(explorer):
    explorer.angle.value = 90  # at 0° the map is upright already
    turned = explorer.map.html
    explorer.controls["Hold the map upright"].value = True
    assert explorer.map.html != turned


OPERATE = {"Hold the map upright": hold_upright}
