import os
import resource
import signal

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from support import ALL, assert_same

import stitchjit as sj
from stitchjit import nn, optim

ARRAYS = {
    **{name: np.arange(6).astype(name).reshape(2, 3) for name in [*ALL[:-1], "float16"]},
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 2), np.float32),
    'a "quoted"\n\\ näme': np.ones(1, np.uint8),
}
METADATA = {"step": "7", "note": '"}\n'}


def test_round_trips_with_the_safetensors_package(tmp_path):
    ours, theirs = tmp_path / "ours.safetensors", tmp_path / "thëirs.safetensors"
    half = np.array([1.5, -2], ml_dtypes.bfloat16)
    sj.save_safetensors(
        ours, {"half": half, **{name: sj.asarray(a.T).T for name, a in ARRAYS.items()}}, METADATA
    )
    with safetensors.safe_open(ours, "np") as file:
        assert file.metadata() == METADATA
        safetensors.numpy.save_file(
            {name: file.get_tensor(name) for name in file.keys()}, theirs, METADATA
        )
    loaded = sj.load_safetensors(theirs)
    assert loaded.pop("half").numpy().tobytes() == half.tobytes()
    assert loaded.keys() == ARRAYS.keys() and sj.safetensors_metadata(theirs) == METADATA
    for name, a in ARRAYS.items():
        assert_same(loaded[name], a)


def test_training_resumes_bit_for_bit(tmp_path):
    def start():
        model = nn.Linear(3, 2)
        return model, optim.AdamW(model.parameters(), optim.cosine_decay(0.1, 10))

    def train(model, optimizer):
        for _ in range(3):
            optimizer.step(sj.grad(nn.mse_loss(model(sj.eye(3)), 1.0), optimizer.params))

    first, second = start(), start()
    train(*first)
    for saved, restored in zip(first, second, strict=True):
        sj.save_safetensors(tmp_path / "state", saved.state_dict())
        restored.load_state_dict(sj.load_safetensors(tmp_path / "state"))
    train(*first)
    train(*second)
    assert sj.array_equal(first[0].weight, second[0].weight)


def test_a_save_that_fails_midway_leaves_the_old_file(tmp_path):
    path, link = tmp_path / "model", tmp_path / "latest"
    link.symlink_to(path)
    sj.save_safetensors(path, {"w": [0]})
    path.chmod(0o640)
    sj.save_safetensors(link, {"w": [1]})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            sj.save_safetensors(link, {"w": sj.ones(10**6)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert sj.load_safetensors(path)["w"].tolist() == [1]
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["latest", "model"]


def test_errors_name_the_file_and_the_cause(tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(FileNotFoundError, match="model.safetensors"):
        sj.load_safetensors(path)
    with pytest.raises(IsADirectoryError):
        sj.save_safetensors(tmp_path, {})
    with pytest.raises(TypeError, match="no such dtype"):
        sj.save_safetensors(path, {"z": [1j]})
    with pytest.raises(TypeError, match="must be strings, but got 7"):
        sj.save_safetensors(path, {}, {"step": 7})
    with open(path, "wb") as file:
        np.savez(file, w=np.ones(3))
    with pytest.raises(ValueError, match="zip archive"):
        sj.load_safetensors(path)
    path.write_text("version 1\noid sha256:0\n")
    with pytest.raises(ValueError, match="Git LFS pointer"):
        sj.load_safetensors(path)
