"""Embedding bags and their gradients, against eager PyTorch."""

import pytest
import torch
from compiled import check
from torch.nn.functional import embedding_bag

INDICES = torch.tensor([4, 1, 1, 0, 2, 2, 5, 2, 3])
OFFSETS = torch.tensor([0, 3, 3, 4, 6, 9])


def table(dtype=torch.float32):
    """With ties, which go to the first row."""
    return torch.randint(-2, 2, (6, 5), generator=torch.Generator().manual_seed(0)).to(dtype)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("padding", [None, 2])
def test_modes(mode, padding):
    def function(weight, indices, offsets):
        options = {"mode": mode, "padding_idx": padding}
        return (
            embedding_bag(indices, weight, offsets[:-1], **options),
            embedding_bag(
                indices.int(), weight, offsets.int(), include_last_offset=True, **options
            ),
            embedding_bag(indices.view(3, 3), weight.detach(), **options),
        )

    check(function, table(), INDICES, OFFSETS, dynamic=padding is None)


@pytest.mark.parametrize("dtype, padding", [(torch.float32, None), (torch.float64, 2)])
def test_weights_for_each_sample(dtype, padding):
    def function(weight, scales):
        options = {"mode": "sum", "per_sample_weights": scales, "padding_idx": padding}
        return embedding_bag(INDICES, weight, OFFSETS[:-1], **options).tanh()

    check(function, table(dtype), torch.linspace(-1, 1, 9, dtype=dtype))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize(
    "dtype, padding", [(torch.float32, None), (torch.float32, 2), (torch.float64, None)]
)
def test_a_last_offset_before_the_end(mode, dtype, padding):
    # There, eager PyTorch's gradient reads memory that was never written.
    has_gradient = (mode, dtype, padding) != ("sum", torch.float32, None)

    def function(weight):
        options = {"mode": mode, "padding_idx": padding, "include_last_offset": True}
        bags = embedding_bag(INDICES, weight, OFFSETS[:-1], **options)
        return bags if has_gradient else bags.detach()

    check(function, table(dtype))


def test_only_a_bags_first_row_gives_it_a_nan_maximum():
    weight = table()
    weight[1, 0] = weight[4, 1] = torch.nan
    check(lambda weight: embedding_bag(INDICES, weight, OFFSETS[:-1], mode="max"), weight)


def test_pytorch_scales_a_gradient_by_frequency():
    def function(weight):
        return embedding_bag(INDICES, weight, OFFSETS[:-1], mode="sum", scale_grad_by_freq=True)

    check(function, table(), fallbacks=["aten._embedding_bag_backward.default"])
