"""Nested tuples, lists and dicts. Any other value is a leaf, except None, which holds nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any


def leaves_of(tree: Any) -> list[Any]:
    if isinstance(tree, dict | tuple | list):
        items = tree.values() if isinstance(tree, dict) else tree
        return [leaf for item in items for leaf in leaves_of(item)]
    return [] if tree is None else [tree]


def with_leaves(tree: Any, leaves: Iterable[Any]) -> Any:
    """A tree of the same structure. From an iterator, it takes only as many leaves as it needs."""
    return _rebuilt(tree, iter(leaves))


def structure_of(tree: Any) -> Any:
    """The tree with ``...`` for each leaf."""
    return with_leaves(tree, [...] * len(leaves_of(tree)))


def leaves_like(model: Any, tree: Any) -> list[Any] | None:
    """The leaves in the order of the model's, or None if the trees differ in structure.

    A list matches a tuple, and the order of a dict's keys does not matter.
    """
    if isinstance(model, dict):
        if not isinstance(tree, dict) or tree.keys() != model.keys():
            return None
        return leaves_like(list(model.values()), [tree[key] for key in model])
    if isinstance(model, tuple | list):
        if not isinstance(tree, tuple | list) or len(tree) != len(model):
            return None
        parts = list(map(leaves_like, model, tree))
        found = [leaf for part in parts for leaf in part or ()]
        return None if any(part is None for part in parts) else found
    if isinstance(tree, dict | tuple | list) or (tree is None) != (model is None):
        return None
    return leaves_of(tree)


def _rebuilt(tree: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(tree, dict):
        return {key: _rebuilt(item, leaves) for key, item in tree.items()}
    if isinstance(tree, tuple | list):
        items = [_rebuilt(item, leaves) for item in tree]
        return getattr(tree, "_make", list if isinstance(tree, list) else tuple)(items)
    return None if tree is None else next(leaves)
