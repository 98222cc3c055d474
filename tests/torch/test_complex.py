"""Fourier transforms and other calls with complex numbers, against eager PyTorch."""

import pytest
import torch
from compiled import assert_same, check, compiled
from torch import fft

import stitchjit.torch

_random = torch.Generator().manual_seed(0)


def r(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=_random, dtype=dtype)


def c(*shape):
    return r(*shape, dtype=torch.complex64)


def test_each_transform_and_norm():
    def transforms(x, z):
        return [
            fft.fft(z, norm="ortho"),
            fft.ifft(z, 9, 0),
            fft.fftn(x, norm="forward"),
            fft.ifft2(z, norm="forward"),
            fft.rfft(x, 5),
            fft.rfftn(x, dim=(2, 0)),
            fft.irfft(z, 7, norm="ortho"),
            fft.irfft2(z),
            fft.hfft(z),
            fft.ihfft(x),
            fft.fftshift(z) * 2,
        ]

    x, z = r(3, 4, 6), c(5, 4)
    results = compiled(transforms, fullgraph=True)(x, z)
    torch.testing.assert_close(results, transforms(x, z))
    assert stitchjit.torch.fallbacks() == {}


@pytest.mark.parametrize("dynamic", [False, True])
def test_training_a_spectral_layer(dynamic):
    def layer(x, weights, gains):
        bins = fft.rfft(x, norm="ortho")
        mixed = torch.einsum("bik,iok->bok", bins[..., :3], torch.view_as_complex(weights))
        power = fft.fft2(x).abs() * gains
        return fft.irfft(mixed * 0.5j, x.shape[-1]), power + fft.ifft(bins * bins.conj()).real.sum()

    check(layer, r(2, 4, 10), r(4, 5, 3, 2), r(10), dynamic=dynamic, tolerance=1e-4)


def test_arithmetic_on_complex_operands_in_any_layout():
    def formulas(a, b, x):
        mixed = torch.where(x > 0, a / b - 2j, torch.add(x, -b, alpha=1.5)).exp()
        return mixed, torch.polar(x.abs(), a.angle()), torch.cat([a.sgn(), b.reciprocal()]), a @ b.T

    for a in c(3, 4), c(4, 3).T, c(3, 4).conj(), c(1, 1).expand(3, 4):
        b, x = c(3, 4), r(3, 4)
        assert_same(compiled(formulas, fullgraph=True)(a, b, x), formulas(a, b, x))
        assert stitchjit.torch.fallbacks() == {}


@pytest.mark.parametrize("shape", [(), (1, 1), (0, 3)])
def test_a_complex_result_may_be_written_and_has_a_gradient(shape):
    z = c(*shape).requires_grad_()
    result = compiled(lambda z: z * z)(z)
    result += 1
    result.real.sum().backward()
    torch.testing.assert_close((result, z.grad), (z * z + 1, 2 * z.conj()))


def test_other_complex_calls_are_left_to_pytorch():
    check(lambda z: torch.sinh(z * 2) + 1, c(5), fallbacks=["aten.sinh.default"])
