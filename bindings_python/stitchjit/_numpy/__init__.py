"""The functions and methods that NumPy has beyond the array API standard.

Those that most programs need are imported with the package. The rest are in topics, each of which
is imported when one of its names is first used.
"""

from __future__ import annotations

import functools
import importlib
from typing import Any

from .._base.publishing import publish
from .._dispatch.delegation import make_delegating

# The ``__all__`` of each topic's module.
TOPICS = {
    "creation": """asanyarray asarray_chkfinite diag diagflat fromfunction fromiter geomspace
        identity indices logspace tri vander""",
    "editing": "append delete insert resize trim_zeros",
    "grids": "c_ ix_ mgrid ogrid r_",
    "histograms": "digitize histogram histogram2d histogram_bin_edges histogramdd",
    "joining": "array_split block column_stack dsplit dstack hsplit hstack split vsplit vstack",
    "logic": "allclose array_equal array_equiv isclose iscomplex isneginf isposinf isreal",
    "mathematics": "angle fix nan_to_num polyval real_if_close sinc",
    "nans": """nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmin nanprod nanstd nansum
        nanvar""",
    "padding": "pad",
    "pair_ufuncs": "divmod frexp modf",
    "positions": """argwhere diag_indices diag_indices_from flatnonzero mask_indices
        ravel_multi_index tril_indices tril_indices_from triu_indices triu_indices_from
        unravel_index""",
    "products": "cross inner kron vdot",
    "quantiles": "median nanmedian nanpercentile nanquantile percentile quantile",
    "queries": """iscomplexobj isfortran isrealobj isscalar iterable may_share_memory ndim shape
        size""",
    "rearranging": "fliplr flipud rollaxis rot90 sliding_window_view",
    "selection": "apply_along_axis apply_over_axes choose compress extract piecewise select",
    "sets": "intersect1d setdiff1d setxor1d union1d unique",
    "signals": "convolve correlate ediff1d gradient interp trapezoid unwrap",
    "sorting": "argpartition lexsort partition sort_complex",
    "statistics": "average bincount corrcoef cov ptp",
}
TOPIC_OF = {name: topic for topic, names in TOPICS.items() for name in names.split()}


@functools.cache
def _load(topic: str) -> dict[str, Any]:
    module = importlib.import_module(f".{topic}", __name__)
    public = {name: getattr(module, name) for name in module.__all__}
    make_delegating(public)
    publish(public, "stitchjit")
    return public


def find(name: str) -> Any:
    """The public object of this name in one of the topics, or None."""
    return _load(TOPIC_OF[name])[name] if name in TOPIC_OF else None
