import io
from functools import cache

from PIL import Image

import steerlab as sl


@cache
def model():
    images = sl.datasets.photographs(["camera", "astronaut"], whitened=True)
    return sl.ConvSteerRBM(n_iter=10, random_state=0).fit(images)


def example():
    return sl.widgets.UploadExplorer(model())


def png(image):
    file = io.BytesIO()
    Image.fromarray((255 * image).astype("uint8")).save(file, "png")
    return file.getvalue()


OPERATE = {
    "Upload a picture": lambda explorer: explorer.upload.choose(
        "stripes.png", png(sl.datasets.grating(64, 120))
    )
}
