"""Factorisations export, and run on the small runtime with the same bits."""

import numpy as np
from deployment import TOKENS, assert_same_bits, in_small_runtime, token_inputs

import stitchjit as sj


def test_one_export_factorises_matrices_of_every_size(tmp_path):
    table = sj.asarray(np.random.default_rng(0).standard_normal((50, 8), np.float32))

    def function(input_ids, attention_mask, token_type_ids):
        x = table[input_ids]
        gram = x @ x.mT
        whitened = sj.linalg.solve(gram + sj.triu(sj.tril(sj.ones_like(gram))), x)
        return {"states": whitened * sj.linalg.svdvals(x)[:, :1, None]}

    dynamic = dict.fromkeys(TOKENS, {1: "length"})
    program = sj.trace_program(function, token_inputs(1, 5), dynamic=dynamic)
    program.export(tmp_path / "whiten.sjx", sizes={"length": range(2, 100)}, targets="host")
    for length in 3, 70:
        inputs = token_inputs(1, length)
        found = in_small_runtime(tmp_path / "whiten.sjx", inputs["input_ids"][0])
        assert_same_bits(found, program.run(inputs)[0][0])
