import steerlab as sl

PHOTO = sl.datasets.photograph("camera", whitened=True)[100:228, 150:278]
LAYERS = [
    sl.ConvSteerRBM(1, 4, n_iter=40),
    sl.ConvSteerRBM(2, filter_size=3, visible="oriented", n_iter=5),
]
NET = sl.SteerDBN(LAYERS, pool_size=2, random_state=0).fit([PHOTO])


def example():
    return sl.widgets.InpaintingExplorer(NET, {"a": PHOTO[:32, :32], "b": PHOTO[40:72, 50:82]})
