"""pandas, xarray, Pillow, einops and matplotlib give the same results for our arrays as NumPy's."""

import io
import numbers

import einops
import numpy
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure
from PIL import Image
from support import run_python

import stitchjit as sj


def assigned(frame, rows, column, values):
    frame.loc[rows, column] = values
    return frame


def drawn(draw):
    figure = Figure(figsize=(1, 1), dpi=30)
    draw(figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[]))
    figure.savefig(file := io.BytesIO(), format="raw")
    return file.getvalue()


def evaluate(text, np):
    arrays = {
        "x": np.array([-1, 0.5, 2, -0.25]),
        "i": np.array([2, 0, 3, 1]),
        "M": np.arange(8.0).reshape(4, 2),
        "photo": np.arange(24, dtype=np.uint8).reshape(2, 4, 3),
        "df": pd.DataFrame({"a": [1, 2, 3, 4], "b": [4.0, 1, 9, 2]}),
    }
    return eval(text, {**globals(), "np": np, "Image": Image, **arrays})


@pytest.mark.parametrize(
    "text",
    [
        "df[x > 0]",
        "df[(x > 0) & (df.a > 1)]",
        "df.loc[x > 0, ['a']]",
        "df.a[x > 0]",
        "df.a[i]",
        "df.iloc[i]",
        "assigned(df, x > 0, 'b', x[x > 0])",
        "df.assign(c=x, d=x.sum(), e=np.where(df.a > 1, 'u', 'v'))",
        "pd.DataFrame(M, columns=i[:2], index=x)",
        "df.reindex(i)",
        "df * M",
        "df.b.fillna(x.mean()).clip(x.min(), x.max())",
        "df.a.apply(np.sqrt)",
        "df.groupby(df.a % 2).b.agg([np.mean, np.max])",
        "df.select_dtypes(np.integer).astype(np.float32)",
        "pd.Series(pd.cut(x, np.linspace(-3, 3, 4)))",
        "pd.Series(pd.isna(x))",
        "pd.Series(pd.unique(i))",
    ],
)
def test_pandas(text):
    got, want = evaluate(text, sj), evaluate(text, numpy)
    pd.testing.assert_frame_equal(pd.DataFrame(got), pd.DataFrame(want))


def test_pandas_copies_a_column():
    column = pd.Series(x := sj.zeros(2))
    x += 1
    assert column.tolist() == [0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "xr.DataArray(M, {'t': x}, ('t', 'c')).sel(t=0.5)",
        "xr.DataArray(M, dims=('t', 'c')).isel(t=i).cumsum('t').shift(t=1)",
        "xr.DataArray(M).where(M > 2).fillna(0).rolling(dim_0=2).mean()",
        "xr.DataArray(M, {'g': ('t', i % 2)}, ('t', 'c')).groupby('g').mean()",
        "xr.DataArray(M).weighted(xr.DataArray(abs(x))).mean()",
        "np.abs(xr.DataArray(x))",
    ],
)
def test_xarray(text):
    xr.testing.assert_allclose(evaluate(text, sj).as_numpy(), evaluate(text, numpy))


@pytest.mark.parametrize(
    "text",
    [
        "Image.fromarray(photo).tobytes()",
        "Image.fromarray(photo[::-1, :, 0]).tobytes()",
        "Image.fromarray(photo[..., 0] > 9).tobytes()",
        "Image.fromarray(M.astype(np.float32).T).tobytes()",
        "np.asarray(Image.fromarray(photo).rotate(180)).tolist()",
        "einops.rearrange(photo, 'h w c -> c (h w)').tolist()",
        "einops.repeat([x, x], 'b n -> n b k', k=2).tolist()",
        "einops.einsum(M, M, 'i j, i k -> j k').tolist()",
        "einops.pack([x, M], 'n *')[0].tolist()",
        "drawn(lambda axes: axes.imshow(photo))",
        "drawn(lambda axes: axes.plot(x, color=abs(x[:3]) / 9, alpha=abs(x).min()))",
        "drawn(lambda axes: axes.pcolormesh(np.arange(3), np.arange(5), M))",
        "drawn(lambda axes: axes.errorbar(i, x, abs(x)))",
    ],
)
def test_images_and_plots(text):
    assert evaluate(text, sj) == evaluate(text, numpy)


def test_einops_carries_gradients():
    w = sj.asarray([[1.0, 2.0]], requires_grad=True)
    assert sj.grad(einops.reduce(w * w, "a b ->", "sum"), [w])[0].tolist() == [[2, 4]]


@pytest.mark.parametrize("modules", ["einops, stitchjit", "stitchjit, einops"])
def test_einops_may_be_imported_first_or_last(modules):
    code = f"import {modules}; print(type(einops.rearrange(stitchjit.ones(1), 'a -> a 1')))"
    assert run_python(code) == "<class 'stitchjit.Array'>"


def test_scalars_are_numbers_and_arrays_are_not():
    x = sj.arange(2.0)
    values = x.argmax(), x.sum(), x.sum() * 1j, x
    assert [isinstance(v, numbers.Integral) for v in values] == [True, False, False, False]
    assert [isinstance(v, numbers.Real) for v in values] == [True, True, False, False]
    assert [pd.api.types.is_scalar(v) for v in values] == [True, True, True, False]
