import steerlab as sl


def example():
    images = sl.datasets.rotated_shapes(64, size=9, random_state=0).images
    return sl.widgets.GibbsExplorer(sl.RBM(6, n_iter=20, random_state=0).fit(images), images[0])


def restart(explorer):
    explorer.controls["20 steps"].click()
    explorer.controls["Restart"].click()
    assert explorer.half_steps == 0
    assert (explorer.v == explorer.start).all()
    explorer.controls["Half a step"].click()  # a restart alone shows what was shown at first


OPERATE = {"Restart": restart}
