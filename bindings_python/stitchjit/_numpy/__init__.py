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
    "statistics": """bincount median nanmax nanmean nanmin nanstd nansum nanvar percentile ptp
        quantile""",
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
