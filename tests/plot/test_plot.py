import io
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import pyplot as plt
from scipy.spatial.distance import pdist
from skimage.color import rgb2lab

from steerlab import plot
from steerlab.plot import rgb

VIEWS = np.random.default_rng(0).normal(size=(3, 4, 5, 5))
MODEL = SimpleNamespace(views=lambda: VIEWS, history_={"reconstruction_error": [3, 2, 1]})
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("vision", VISION)
def test_eight_orientations_can_be_told_apart(vision):
    linear = (rgb.orientation(np.arange(0, 360, 45)) / 255) ** 2.2
    seen = np.clip(linear @ np.transpose(VISION[vision]), 0, 1) ** (1 / 2.2)
    assert pdist(rgb2lab(seen)).min() > 12  # about five just noticeable differences


def test_signed_colours_share_one_symmetric_range():
    blue, white, pink, missing = rgb.signed([-2, 0, 1, np.nan]).astype(int)
    assert blue[2] > blue[0] and white.min() > 240 and pink[0] > pink[2]
    assert (pink == rgb.signed(1, limit=2)).all() and (missing == rgb.GAP).all()


def test_blank_images_have_colours():
    assert rgb.signed(np.zeros((2, 2))).min() > 240
    assert rgb.colour(np.zeros((2, 2))).max() == 0


def test_a_mosaic_is_in_reading_order():
    tiles = rgb.signed(VIEWS[:, 0, :, :4])
    sheet = rgb.mosaic(tiles, columns=2)
    assert sheet.shape == (13, 11, 3)
    assert (sheet[1:6, 6:10] == tiles[1]).all() and (sheet[7:12, 1:5] == tiles[2]).all()
    assert (sheet[7:, 6:] == rgb.GAP).all()


def test_the_wheel_runs_counter_clockwise():
    assert (rgb.colour_wheel(101)[15, 50] == rgb.orientation(90)).all()
    assert (rgb.orientation(200, period=180) == rgb.orientation(40)).all()


def test_a_half_turn_period_pools_opposite_rotations():
    posterior = np.reshape([0.4, 0.3, 0, 0.3], (4, 1, 1))
    assert (rgb.orientation_map(posterior) == rgb.orientation(0)).all()
    assert (rgb.orientation_map(posterior, period=180) == rgb.orientation(180)).all()
    assert rgb.orientation_map(0 * posterior).max() == 0


def test_models_are_drawn_from_their_views_and_history():
    sheet = plot.filters(MODEL).images[0].get_array()
    assert (sheet == rgb.mosaic(rgb.signed(VIEWS[:, 0]), 3)).all()
    labels = plot.rotations(MODEL, 2).get_xticklabels()
    assert [label.get_text() for label in labels] == ["0°", "90°", "180°", "270°"]
    assert plot.learning_curves(MODEL).lines[0].get_xydata().tolist() == [[1, 3], [2, 2], [3, 1]]


def test_every_plot_draws_on_given_axes_with_plain_text():
    figure, axes = plot.panels(4)
    text = r"$\nonsense$"
    plot.image(VIEWS[0, 0], ax=axes[0], title=text)
    plot.orientation_map(np.abs(VIEWS[0]), ax=axes[1], title=text)
    plot.learning_curves({text: MODEL, "other": MODEL}, ax=axes[2], title=text)
    wedges = plot.polar_posterior([0, 1, 0, 0], ax=axes[3], title=text).patches
    figure.savefig(io.BytesIO(), dpi=30)
    assert wedges[1].get_center() == pytest.approx((np.pi / 2, 0.5))
    assert plt.get_fignums() == [figure.number] and figure.get_facecolor() == (1, 1, 1, 1)


@pytest.mark.parametrize(
    "draw", [plot.image, plot.filters, plot.rotations, plot.orientation_map, plot.polar_posterior]
)
def test_a_wrong_shape_is_named(draw):
    with pytest.raises(ValueError, match=r"\(3, 4, 5, 5\)"):
        draw(VIEWS)
