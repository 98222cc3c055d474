"""Runs one of NumPy's test files under pytest, with our module in NumPy's place."""

import builtins
import contextlib
import functools
import importlib
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

PUBLIC = ("", ".testing", ".linalg", ".fft", ".random", ".lib.stride_tricks")


@dataclass(frozen=True)
class Failure:
    test: str
    error: str  # The exception's class and message.
    line: str  # The test's own statement that failed.
    raised_by_us: bool


def ours_for(name, value):
    """Our object for a public one of NumPy's, even if a test takes it from a private module."""
    for path in PUBLIC:
        theirs = importlib.import_module(f"numpy{path}")
        if name[0] != "_" and getattr(theirs, name, None) is value:
            return getattr(importlib.import_module(f"stitchjit{path}"), name, value)
    return value


class Package(ModuleType):
    """Our package, but with NumPy's private names, which its tests use too."""

    def __init__(self, ours, theirs):
        super().__init__(ours.__name__)
        self._ours, self._theirs = ours, theirs

    def __getattr__(self, name):
        value = getattr(self._theirs if name[0] == "_" else self._ours, name)
        is_ours = isinstance(value, ModuleType) and name[0] != "_"
        return Package(value, getattr(self._theirs, name)) if is_ours else value


def substituting_import(name, globals=None, locals=None, fromlist=(), level=0):
    module = builtins.__import__(name, globals, locals, fromlist, level)
    if name.partition(".")[0] != "numpy":
        return module
    if not fromlist:
        return Package(importlib.import_module("stitchjit"), np)
    return SimpleNamespace(**{x: ours_for(x, getattr(module, x)) for x in fromlist})


class SubstitutedModule(pytest.Module):
    def _getobj(self):
        module = sys.modules[self.path.stem] = ModuleType(self.path.stem)
        module.__file__ = str(self.path)
        module.__builtins__ = vars(builtins) | {"__import__": substituting_import}
        exec(compile(self.path.read_text(), self.path, "exec"), vars(module))
        return module


def _name_of(node):
    return node.nodeid.partition("::")[2] or "(collection)"


class Recorder:
    """The pytest plug-in."""

    def __init__(self, only):
        self.only, self.passed, self.failures = only, 0, []

    def pytest_collection_modifyitems(self, items):
        if self.only is not None:
            items[:] = [item for item in items if _name_of(item) in self.only]

    def pytest_pycollect_makemodule(self, module_path, parent):
        return SubstitutedModule.from_parent(parent, path=module_path)

    def pytest_runtest_logreport(self, report):
        self.passed += report.when == "call" and report.passed

    def pytest_exception_interact(self, node, call):
        error = call.excinfo.value
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(node.path)]
        self.failures.append(
            Failure(
                test=_name_of(node),
                error=f"{type(error).__name__}: {' '.join(str(error).split())}",
                line=f"{own[-1].lineno}: {own[-1].line}" if own else "",
                raised_by_us=not isinstance(error, AssertionError | pytest.fail.Exception),
            )
        )


@functools.cache
def path_of(file):
    """``lib/test_histograms`` is NumPy's ``lib/tests/test_histograms.py``."""
    folder, name = file.split("/")
    return Path(np.__file__).parent / folder / "tests" / f"{name}.py"


def _stop_expecting():
    """Make each check for an error or a warning pass, whatever the code under it does."""

    def expect(kind, function=None, /, *args, match=None, ignored=(Exception,), **kwargs):
        if function is None:
            return contextlib.suppress(*ignored)
        with contextlib.suppress(*ignored):
            return function(*args, **kwargs)

    pytest.raises = np.testing.assert_raises = expect
    pytest.warns = np.testing.assert_warns = functools.partial(expect, ignored=())
    np.testing.assert_raises_regex = lambda kind, _, *args, **kwargs: expect(kind, *args, **kwargs)


def run(file, options, again=None):
    """The number of tests that pass, and the failures. Call it once in each process.

    A test that stops at an error or a warning may hide a wrong value further on. So the tests named
    by ``again`` can be run a second time, with no checks for either.
    """
    if again is not None:
        _stop_expecting()
    recorder = Recorder(again)
    quiet = ["-p", "no:terminal"] if "--tb" not in " ".join(options) else []
    fixed = ["-c", "/dev/null", "--noconftest", "-p", "no:cacheprovider", "-m", "not slow"]
    pytest.main([str(path_of(file)), *fixed, "--assert=plain", *quiet, *options], [recorder])
    return recorder.passed, recorder.failures
