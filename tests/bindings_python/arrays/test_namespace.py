"""The namespace as the standard describes it, and its stubs and docstrings."""

import ast
import importlib
import inspect
import io
import operator
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ALL, COMPLEX, FLOATS, INTEGERS, is_forwarded, strict

import stitchjit as sj

STANDARD = [
    name
    for name in strict.__all__
    if "strict" not in name.lower() and name not in ("fft", "linalg", "__version__")
] + [f"{module}.{name}" for module in ("fft", "linalg") for name in getattr(strict, module).__all__]


@pytest.mark.parametrize("name", STANDARD)
def test_has_the_standards_name_and_takes_its_arguments(name):
    ours, theirs = map(operator.attrgetter(name), (sj, strict))
    if not inspect.isfunction(theirs) or name.startswith("__"):
        assert callable(ours) or type(ours) is type(theirs)
        return
    parameters = list(inspect.signature(ours).parameters.values())
    for position, wanted in enumerate(inspect.signature(theirs).parameters.values()):
        if wanted.kind is wanted.KEYWORD_ONLY:
            assert (
                any(p.name == wanted.name and p.kind is not p.POSITIONAL_ONLY for p in parameters)
                or wanted.name[0] == "_"
            )
        elif wanted.kind is wanted.POSITIONAL_OR_KEYWORD:
            assert (parameters[position].name, parameters[position].kind) == (
                wanted.name,
                wanted.kind,
            )
        else:
            assert parameters[position].kind <= max(wanted.kind, wanted.POSITIONAL_OR_KEYWORD)


def test_the_array_has_the_standards_attributes():
    theirs = {name for name in vars(type(strict.ones(1))) if name.endswith("__") or name[0] != "_"}
    assert theirs - set(dir(sj.Array)) <= {
        "__buffer__",
        "__release_buffer__",
        "__dict__",
        "__annotations__",
        "__weakref__",
        "__firstlineno__",
        "__static_attributes__",
    }
    assert sj.ones(1).__array_namespace__(api_version=sj.__array_api_version__) is sj


def test_inspection():
    ours, theirs = sj.__array_namespace_info__(), strict.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.devices()[0] == ours.default_device() == sj.ones(1, device="cpu").device
    assert ours.default_dtypes().keys() == theirs.default_dtypes().keys()
    for kind in (
        None,
        "bool",
        "integral",
        "numeric",
        ("signed integer", "complex floating"),
        "real floating",
    ):
        assert ours.dtypes(kind=kind) == {
            name: getattr(sj, name) for name in theirs.dtypes(kind=kind)
        }


def test_dtypes():
    for name in ALL:
        dtype = getattr(sj, name)
        assert dtype == name and dtype == np.dtype(name) == np.dtype(dtype) and dtype != None  # noqa: E711
        assert dtype(1).dtype is dtype and sj.isdtype(dtype, dtype)
    for name in [*FLOATS, *COMPLEX, "float16"]:
        ours, theirs = sj.finfo(name), np.finfo(name)
        assert vars(ours) == {field: getattr(theirs, field) for field in vars(ours)}
    for name in INTEGERS:
        ours, theirs = sj.iinfo(sj.ones(1, name)), np.iinfo(name)
        assert vars(ours) == {field: getattr(theirs, field) for field in vars(ours)}


@pytest.mark.parametrize("module", [sj, sj.nn, sj.optim, sj.random, sj.Array])
def test_everything_public_has_a_docstring(module):
    names = getattr(module, "__all__", [name for name in dir(module) if name[0] != "_"])
    assert [
        name
        for name in names
        if callable(getattr(module, name))
        and not getattr(module, name).__doc__
        and not is_forwarded(getattr(module, name))
    ] == []


@pytest.mark.parametrize("name", ["_core", "_elementwise"])
def test_the_stubs_list_what_the_native_modules_have(name):
    stubs = [name, "_native_ops"] if name == "_core" else [name]
    tree = ast.parse("".join((Path(sj.__file__).parent / f"{x}.pyi").read_text() for x in stubs))
    stubbed = {
        node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_")
        for node in tree.body
    }
    assert {n for n in stubbed if n[0] != "_"} == {
        n for n in dir(sys.modules[f"stitchjit.{name}"]) if n[0] != "_"
    }


def test_nothing_of_numpys_or_of_ours_is_changed_by_accident():
    assert np.errstate.__module__ == "numpy"
    with pytest.raises(TypeError, match="no dtypes but"):
        sj.DType(12, "x", "f", 4)
    with pytest.raises(TypeError, match="strdie"):
        sj.nn.MaxPool(2, strdie=3)


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("stitchjit"):
            assert "._" not in module and not re.search(r"(^|\.)_(?!_)", name), (module, name)
        return super().find_class(module, name)


def through_public_names(value):
    """Old protocols name a method through its class, and new ones through its own module."""
    PublicUnpickler(io.BytesIO(pickle.dumps(value, 2))).load()
    return PublicUnpickler(io.BytesIO(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))).load()


@pytest.mark.parametrize(
    "path", ["", *".custom .distributed .image .nn .onnx .onnx.backend .optim .random".split()]
)
def test_public_objects_pickle_by_public_names(path):
    module = importlib.import_module(f"stitchjit{path}")
    for name in getattr(module, "__all__", [name for name in dir(module) if name[0] != "_"]):
        value = getattr(module, name)
        if is_forwarded(value):
            continue
        if callable(value):
            assert through_public_names(value) is value or inspect.ismethod(value)
        if inspect.isclass(value) and value.__module__.startswith("stitchjit"):
            for member, method in inspect.getmembers(value, inspect.isfunction):
                assert member[0] == "_" or through_public_names(method) is method


def test_results_pickle_by_public_names():
    x = sj.asarray([3, 1, 3])
    for result in (sj.topk(x, 2), sj.unique_all(x), sj.unique_counts(x), sj.unique_inverse(x)):
        twin = through_public_names(result)
        assert type(twin) is type(result) and all(map(sj.array_equal, twin, result))
    given = sj.ProgramInput(name="x", dtype=sj.int8, shape=("n", 2))
    for value in (sj.finfo(float), sj.iinfo(int), x.device, x.dtype, sj.explain(x + 1), given):
        assert through_public_names(value) == value
    assert through_public_names(x.sum)() == 7
    assert through_public_names(x.__array__)().tolist() == [3, 1, 3]
    assert through_public_names(x.flags).writeable
    next(flat := x.flat)
    assert list(through_public_names(flat)) == [1, 3]
    through_public_names([sj.__array_namespace_info__(), sj.no_grad(), sj.random.default_rng(1)])
    layer = sj.nn.Sequential(sj.nn.Conv(1, 1, (1,)), sj.nn.MaxPool(2), sj.nn.Linear(1, 1))
    for schedule in (
        sj.optim.linear_decay(1.0, 9, 0.1),
        sj.optim.exponential_decay(1.0, 0.5),
        sj.optim.step_decay(1.0, 2, 0.3),
        sj.optim.warmup(2, sj.optim.cosine_decay(1.0, 9, 0.1)),
    ):
        _, twin = through_public_names([layer, sj.optim.AdamW(layer.parameters(), schedule)])
        assert [*map(twin.lr, range(12))] == [*map(schedule, range(12))]
