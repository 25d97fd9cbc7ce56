"""The drawing in `DigitExplorer` reaches the classifiers as an MNIST digit would."""

import numpy as np
import pytest
from scipy import ndimage

import steerlab as sl
from steerlab.widgets.digit import like_mnist


@pytest.mark.parametrize("box", [np.s_[2:22, 3:9], np.s_[10:80, 50:70]])
def test_a_drawing_of_any_size_and_place_is_scaled_and_centred(box):
    drawing = np.zeros((84, 84))
    drawing[box] = 1
    image = like_mnist(drawing)
    assert (image > 0.5).any(axis=1).sum() == 20
    assert np.allclose(ndimage.center_of_mass(image), 13.5, atol=0.2)


def test_the_classifiers_see_the_turned_drawing_and_never_a_blank():
    class Direction:
        def predict(self, images):
            (ink,) = images
            return ["tall" if ink.any(axis=1).sum() > ink.any(axis=0).sum() else "wide"]

    explorer = sl.widgets.DigitExplorer({"shape": Direction()}, np.zeros((1, 28, 28)))
    assert explorer.answers.text.startswith("Draw a digit")
    explorer.canvas.touch([(row, 20) for row in range(10, 70)])
    assert explorer.answers.text == "shape: tall"
    explorer.angle.value = 90
    assert explorer.answers.text == "shape: wide"
