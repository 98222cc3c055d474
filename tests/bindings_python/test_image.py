import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import counting

import stitchjit as sj

METHODS = {"bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}
sides = st.integers(1, 12) | st.integers(1, 200)
sizes = st.tuples(sides, sides)


def noise(shape, dtype):
    return np.random.default_rng(0).integers(256, size=shape).astype(dtype)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=4 * settings.default.max_examples)
@given(
    before=sizes,
    after=sizes,
    channels=st.sampled_from([(), (3,), (4,)]),
    dtype=st.sampled_from(["uint8", "float32"]),
)
@example(before=(64, 96), after=(32, 48), channels=(3,), dtype="uint8")
@example(before=(64, 96), after=(16, 32), channels=(3,), dtype="uint8")
def test_agrees_with_opencv(method, before, after, channels, dtype):
    image = noise((*before, *channels), dtype)
    expected = cv2.resize(image, after[::-1], interpolation=METHODS[method])
    actual = sj.image.resize(image, after, method).numpy()
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert abs(actual - expected.astype(float)).max() <= (1 if dtype == "uint8" else 0.3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [(300, 500), (120, 160), (96, 128), (40, 45), (13, 11), (2, 200)])
@pytest.mark.fused
def test_preprocessing_is_at_most_two_kernels(method, size):
    image = noise((240, 320, 3), "uint8")
    mean, spread = np.float32([120, 110, 100]), np.float32([58, 57, 56])
    with counting() as rise:
        result = (
            ((sj.image.resize(image, size, method)[..., ::-1] - mean) / spread)
            .transpose(2, 0, 1)
            .numpy()
        )
    assert rise["kernels_launched"] <= 2
    expected = (
        cv2.resize(image, size[::-1], interpolation=METHODS[method])[..., ::-1] - mean
    ) / spread
    np.testing.assert_allclose(result, expected.transpose(2, 0, 1), atol=1.01 / 56)


@pytest.mark.parametrize("side, small", [(30, 12), (10, 4), (100, 7), (1500, 1)])
def test_an_infinite_pixel_reaches_only_the_results_that_cover_it(side, small):
    image = np.ones((side, side), np.float32)
    image[2, 2] = image[-1, -1] = np.inf
    expected = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(sj.image.resize(image, (small, small), "area"), expected, rtol=1e-5)


@pytest.mark.parametrize("size", [(1, 1499), (1499, 1), (2, 3)])
def test_shrinks_a_side_by_any_factor(size):
    image = noise((1500, 1500, 3), "uint8")
    expected = cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)
    assert abs(sj.image.resize(image, size, "area").numpy() - expected.astype(int)).max() <= 1


def test_batches_and_gradients():
    images = sj.asarray(noise((2, 1, 6, 9, 3), "float64"), requires_grad=True)
    small = sj.image.resize(images, (2, 3), "area")
    assert sj.allclose(small, images.reshape(2, 1, 2, 3, 3, 3, 3).mean((3, 5)))
    assert sj.allclose(sj.grad(small.sum(), images)[0], 1 / 9)


def test_errors():
    with pytest.raises(ValueError, match="to 0 by 2; each side must be from 1"):
        sj.image.resize(sj.ones((2, 2)), (0, 2))
    with pytest.raises(ValueError, match=r"needs \[height, width\]"):
        sj.image.resize(sj.ones(2), (2, 2))


def test_the_optimizer_sees_that_taps_are_adjacent():
    image = sj.asarray(np.zeros((300, 400, 3), np.uint8))
    assert sj.explain(sj.image.resize(image, (70, 90), "bilinear")).count(" = add i64") == 2
