"""The package's modules import one way. Imports in functions and for type checkers count too."""

import graphlib
import shutil
from pathlib import Path

import grimp
import pytest

PACKAGE = Path(__file__).parents[2] / "bindings_python/stitchjit"
# From the top down. A module imports only from lower rows, and never from its own row.
LAYERS = [
    "tensorflow torch",
    "_plugins",
    "__main__ custom distributed fft image linalg nn onnx optim sparse special",
    "_deferred _import_hook random",
    "_array _einops _forwarding _tracing _ufuncs",
    "_numpy_protocols",
    "_namespace",
    "_numpy",
    "_ops _runtime",
    "_dispatch",
    "_base",
    "_typing",
    "_array_type",
    "_core _elementwise",
    "_native_ops",
]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """The imports of a copy, named ``package``, with an empty file for each native module."""
    copy = shutil.copytree(PACKAGE, tmp_path_factory.mktemp("layers") / "package")
    for stub in copy.rglob("*.pyi"):
        stub.with_suffix(".py").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(copy.parent)
        return grimp.build_graph("package", include_external_packages=True, cache_dir=None)


def test_every_module_is_in_a_layer(graph):
    listed = {f"package.{name}" for row in LAYERS for name in row.split()}
    assert graph.find_children("package") == listed


def test_layers_import_only_from_lower_layers(graph):
    layers = [grimp.Layer(*row.split()) for row in LAYERS]
    assert not graph.find_illegal_dependencies_for_layers(layers, containers={"package"})


def test_no_module_imports_from_the_top_of_the_package(graph):
    assert not graph.find_modules_that_directly_import("package")
    assert "stitchjit" not in graph.modules  # An absolute import would escape these tests.


def test_no_modules_import_each_other_in_a_cycle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # Raises an error that lists the cycle.
