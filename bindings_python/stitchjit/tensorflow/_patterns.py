"""Finds attention, which TensorFlow's graphs spell out, and makes it one node."""

from __future__ import annotations

import itertools
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import tensorflow as tf

from ._graph import Edge, Node, Phase


class _Pattern(NamedTuple):
    """Matches a result of one of ``ops``. An operand that is a name matches any edge."""

    ops: str
    operands: Sequence[_Pattern | str]
    commutes: bool = False
    optional: bool = False  # If so, the op may be absent, and its inner pattern matches instead.


_RANKS = range(len(string.digits))  # Those that ``_labels`` can name.

_PRODUCTS = "BatchMatMulV2 BatchMatMulV3 Einsum"
_SCORES = _Pattern(_PRODUCTS, ["query", "key"])
_SCALED = _Pattern("Mul", [_SCORES, "scale"], commutes=True, optional=True)
_BIASED = _Pattern("Add AddV2", [_SCALED, "bias"], commutes=True, optional=True)
_MASKED = _Pattern("SelectV2", ["mask", _BIASED, "fill"], optional=True)
_ATTENTION = _Pattern(_PRODUCTS, [_Pattern("Softmax", [_MASKED]), "value"], commutes=True)


def _matches(pattern: _Pattern | str, edge: Edge) -> Iterator[tuple[list[Node], dict[str, Edge]]]:
    """For each way to match: the nodes, with operands before readers, and the edges by name."""
    if isinstance(pattern, str):
        yield [], {pattern: edge}
        return
    node = edge.node
    if node and node.op in pattern.ops.split() and len(node.operands) == len(pattern.operands):
        for operands in [node.operands, node.operands[::-1]][: 1 + pattern.commutes]:
            for found in itertools.product(*map(_matches, pattern.operands, operands)):
                named = {name: x for _, edges in found for name, x in edges.items()}
                yield [*(x for nodes, _ in found for x in nodes), node], named
    if pattern.optional:
        yield from _matches(next(x for x in pattern.operands if isinstance(x, _Pattern)), edge)


def recognize_attention(phases: Sequence[Phase]) -> None:
    """Turn the last product of each attention into an "Attention" node, in place.

    The single ops remain if anything else reads the scores or the weights, as a gradient does. A
    Shape node does not count as a reader, since it causes no computation.

    The node's operands are ``inputs``, which have ``names`` in the pattern. ``orders`` gives, for
    the query, key, value and result, the axes that are [batch..., position, depth]. The batch axes
    in ``exact`` may not broadcast.
    """
    nodes = [node for phase in phases for node in phase.nodes]
    reads = Counter(x for node in nodes if node.op != "Shape" for x in node.operands)
    reads.update(x for phase in phases for x in phase.outputs)
    for node in (node for node in nodes if node.op in _PRODUCTS.split()):
        for (*inner, _), edges in _matches(_ATTENTION, node.results[0]):
            is_private = all(reads[x.results[0]] == 1 for x in inner)
            if is_private and (layout := _layout(inner, node, edges)):
                parts, inputs = [*inner, replace(node)], list(edges.values())
                node.attributes = {"parts": parts, "inputs": inputs, "names": [*edges], **layout}
                node.op, node.operands = "Attention", inputs
                break


def _layout(inner: list[Node], last: Node, edges: dict[str, Edge]) -> dict[str, Any] | None:
    """``orders`` and ``exact``, if our op computes the same. It may swap the query and the key."""
    scores, weights = inner[0].results[0], inner[-1].results[0]
    if (
        any(x.shape.rank not in _RANKS for x in (*edges.values(), scores, *last.results))
        or any(x.dtype != scores.dtype for name, x in edges.items() if name != "mask")
        or scores.dtype not in (tf.float32, tf.float64)  # Our op does not round after each step.
        or not scores.shape.is_compatible_with(weights.shape)  # A bias or a mask enlarges them.
        or any(edges[name].shape.rank for name in ("scale", "fill") if name in edges)
    ):
        return None
    query, key, product = _labels(inner[0])
    if product[-1:] in query:
        query, key, edges["query"], edges["key"] = key, query, edges["key"], edges["query"]
    mixing, value, result = _labels(last)
    if last.operands[1] is weights:
        mixing, value = value, mixing
    first, second = _orders(product, query, key), _orders(mixing, result, value)
    exact = [[i for i, x in enumerate(labels[:-2]) if x.isalpha()] for labels in (product, mixing)]
    if not first or not second or exact[0] != exact[1]:
        return None
    return {"orders": [*first, *second[::-1]], "exact": exact[0]}


def _labels(product: Node) -> list[str]:
    """A character for each axis of its operands and result. Axes that broadcast have digits."""
    options = product.attributes
    if product.op == "Einsum":
        terms = options["equation"].decode().replace("->", ",").split(",")
    else:
        terms = ["...ki" if options["adj_x"] else "...ik", "...jk" if options["adj_y"] else "...kj"]
        terms.append("...ij")
    return [
        term.replace("...", string.digits[: x.shape.rank - len(term) + 3][::-1])
        for term, x in zip(terms, [*product.operands, *product.results], strict=True)
    ]


def _orders(scores: str, by_query: str, by_key: str) -> list[list[int]] | None:
    """If scores are [batch..., m, n], the axes that are [batch..., m, d] and [batch..., n, d]."""
    depth = "".join(set(by_query) - set(scores))
    pairs = (by_query, scores[:-1] + depth), (by_key, scores[:-2] + scores[-1:] + depth)
    is_product = len(depth) == 1 and len(set(scores)) == len(scores) > 1
    if not is_product or any(sorted(labels) != sorted(wanted) for labels, wanted in pairs):
        return None
    return [[labels.index(x) for x in wanted] for labels, wanted in pairs]
