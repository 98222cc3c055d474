"""The commands of docs/programs.md."""

import numpy as np
import onnx
from manual import blocks, run_shell
from safetensors.numpy import load_file

import stitchjit as sj

MODEL = """<ir_version: 8, opset_import: ["" : 18]>
g (int64[batch, length] ids) => (int64[batch, length] twice) { twice = Add(ids, ids) }"""


def test_the_pages_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.parser.parse_model(MODEL), "model.onnx")
    np.save("ids.npy", [[1, 2, 3]])
    printed = run_shell("".join(blocks("docs/programs.md", "sh")))
    for words in ("twice: i64[1,3] 2 4 6", "launch kernel", "kernels compiled", "from 1 to 512"):
        assert words in printed
    assert load_file("results.safetensors")["twice"].tolist() == [[2, 4, 6]]
    assert sj.load_program("model.sjx").run({"ids": [[4], [5]]})[0].tolist() == [[8], [10]]
