"""How each library runs a network. Those that load a file do so as part of the first call."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from .peers import EXPORTED, OURS, lazy_session
from .plugin_peers import Torch
from .workloads import Host, Workload, by_name


class Stitchjit:
    """Runs one of the files that `networks.write_files` has put in the folder."""

    def __init__(self, file: str, workload: Workload, inputs: list[Host], folder: Path) -> None:
        import stitchjit

        self.sj, self.path, self.inputs = stitchjit, folder / file, by_name(inputs)

    @cached_property
    def program(self) -> Any:
        load = self.sj.load_program if self.path.suffix == ".sjx" else self.sj.onnx.load
        return load(self.path)

    def call(self) -> tuple[Any, ...]:
        return tuple(map(np.asarray, self.program.run(self.inputs)))


class OnnxRuntime:
    def __init__(self, file: str, workload: Workload, inputs: list[Host], folder: Path) -> None:
        self.session, self.inputs = lazy_session(folder / file), by_name(inputs)

    def call(self) -> tuple[Any, ...]:
        return tuple(self.session().run(None, self.inputs))


MODEL_PEERS: dict[str, Callable[[Workload, list[Host], Path], Any]] = {
    OURS: partial(Stitchjit, "dynamic.onnx"),
    EXPORTED: partial(Stitchjit, "model.sjx"),
    "torch": lambda workload, inputs, _: Torch(None, workload, inputs),
    "inductor": lambda workload, inputs, _: Torch("inductor", workload, inputs),
    "inductor frozen": lambda workload, inputs, _: Torch(
        "inductor", workload, inputs, freezes=True
    ),
    "ort": partial(OnnxRuntime, "dynamic.onnx"),
    "ort static": partial(OnnxRuntime, "static.onnx"),
}
