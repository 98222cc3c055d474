"""The package's part in Python's imports: modules that only NumPy has, and einops."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _NumpyModules:
    """Finds the modules that we forward, as in ``import stitchjit.testing``."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("stitchjit."):
            return None
        from ._forwarding import module_spec

        return module_spec(name)


class _Einops:
    """Registers our back end once einops has been imported. It has no entry point for that."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "einops" else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                importlib.import_module("._einops", __package__)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec


sys.meta_path[:] = [_Einops, *sys.meta_path, _NumpyModules]
if "einops._backends" in sys.modules:
    importlib.import_module("._einops", __package__)
