"""What each language's ops are written from cannot drift from the C headers."""

import pytest
from bindings_common.generator import headers, lists, table

FUNCTIONS = headers.recording_functions()
TEXT = table.full_text()


def test_counts_of_lists_are_left_out():
    assert list(FUNCTIONS["pad"]) == ["x", "before", "after", "mode", "value"]
    assert list(FUNCTIONS["concat"]) == ["tensors", "axis"]


def test_a_new_op_cannot_be_forgotten():
    with pytest.raises(ValueError, match="differ in: cbrt$"):
        table.read({**FUNCTIONS, "cbrt": {"x": "const sj_tensor*"}}, TEXT)


def test_nor_a_new_parameter():
    with pytest.raises(ValueError, match=r"no function like tanh\(x\)"):
        table.read({**FUNCTIONS, "tanh": {**FUNCTIONS["tanh"], "fast": "bool"}}, TEXT)


def test_an_op_stands_once():
    with pytest.raises(ValueError, match="differ in: tanh$"):
        table.read(FUNCTIONS, TEXT + "tanh(x): Again.")


def test_the_generated_files_are_current():
    stale = [path.name for path, text in lists.files().items() if path.read_text() != text]
    assert stale == [], "run ./dev generate"


def test_a_new_symbol_goes_to_the_last_version():
    old = "A {\n  global:\n    sj_b;\n  local:\n    *;\n};\n"
    script = lists.with_symbols(old + "B {\n  global:\n    sj_c;\n} A;\n", ["sj_c", "sj_b", "sj_a"])
    assert script == old + "B {\n  global:\n    sj_a;\n    sj_c;\n} A;\n"
    script = lists.with_symbols(old + "B {\n} A;\n", ["sj_b", "sj_a"])
    assert script == old + "B {\n  global:\n    sj_a;\n} A;\n"
