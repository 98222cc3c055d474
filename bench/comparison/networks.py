"""The networks of the models group, with random weights, and their files."""

from pathlib import Path
from typing import Any

from .workloads import Host, by_name


def build(name: str) -> Any:
    """The network, with the same weights in every process."""
    import torch

    torch.manual_seed(0)
    network = _architecture(name).eval().requires_grad_(False)
    # New biases and norms do nothing, so an exporter would drop or merge them.
    for key, values in network.state_dict().items():
        if values.ndim == 1:
            values.uniform_(*((0.5, 1) if key.endswith(("weight", "var")) else (-0.1, 0.1)))
    return network


def _architecture(name: str) -> Any:
    import torch

    if name == "resnet":
        import timm

        return timm.create_model("resnet18")

    import transformers

    class Bert(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            config = transformers.BertConfig(
                hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
            )
            self.inner = transformers.BertModel(config, add_pooling_layer=False)

        def forward(self, x0: Any, x1: Any) -> Any:
            return self.inner(input_ids=x0, attention_mask=x1).last_hidden_state

    class Gpt(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.inner = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6))

        def forward(self, x0: Any) -> Any:
            return self.inner(input_ids=x0, use_cache=False, logits_to_keep=1).logits

    return {"bert": Bert, "gpt2": Gpt}[name]()


def write_files(name: str, inputs: list[Host], folder: Path) -> None:
    """Writes the ONNX files and the export that the peers load."""
    import stitchjit as sj

    network = build(name)
    _write_onnx(network, inputs, folder / "dynamic.onnx", True)
    _write_onnx(network, inputs, folder / "static.onnx", False)
    program = sj.onnx.load(folder / "dynamic.onnx")
    ranges = {"batch": range(1, 9), "length": range(1, 257)}
    sizes = {n: ranges[n] for n in program.inputs[0].shape or () if isinstance(n, str)}
    program.export(folder / "model.sjx", sizes=sizes, targets="host")


def in_float64(name: str, inputs: list[Host]) -> Host:
    import torch

    result: Host = build(name).double()(*map(torch.from_numpy, inputs)).numpy()
    return result


def _write_onnx(network: Any, inputs: list[Host], path: Path, dynamic: bool) -> None:
    """If dynamic, it takes any batch, and any length of text."""
    import torch

    axes = {0: "batch", 1: "length"} if inputs[0].ndim == 2 else {0: "batch"}
    # A size of 1 in the example would be taken as fixed.
    example = [torch.from_numpy(x.repeat(2 if dynamic else 1, 0)) for x in inputs]
    torch.onnx.export(
        network,
        tuple(example),
        path,
        input_names=list(by_name(inputs)),
        dynamic_shapes=[axes] * len(inputs) if dynamic else None,
        external_data=False,
        verbose=False,
    )
