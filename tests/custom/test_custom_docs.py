"""The steps of docs/custom-ops.md, in its order."""

from pathlib import Path

from manual import blocks, run_python, run_shell

PROTOTYPE, BODY, WITH_ATTRIBUTES, BACKWARD_BODY = blocks("docs/custom-ops.md", "cpp")
CALL, GRADIENT, CUSTOM_GRADIENT = blocks("docs/custom-ops.md", "python")
GENERATE, BUILD = blocks("docs/custom-ops.md", "sh")


def test_from_a_prototype_to_a_gradient(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    Path("kernel.dsl").write_text(PROTOTYPE)
    run_shell(GENERATE)
    Path("kernel.cpp").write_text(BODY)
    run_shell(BUILD)
    run_python(CALL)

    Path("kernel.dsl").write_text(WITH_ATTRIBUTES)
    Path("kernel.cpp").write_text(BODY + BACKWARD_BODY)
    run_shell(GENERATE + BUILD)
    run_python(GRADIENT)


def test_a_custom_gradient():
    run_python(CUSTOM_GRADIENT)
