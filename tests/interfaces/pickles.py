"""What a release pickled still loads, and does what it did.

`pickles.py FILE` checks, and `pickles.py FILE --pin` writes a new release's file. A pickle holds
the names of private attributes too, so a class that renames one needs a `__setstate__`.
"""

import inspect
import pickle
import sys
from pathlib import Path

import numpy as np

import stitchjit as sj
from stitchjit import nn, optim


def after_a_step(kind, **options):
    optimizer = kind(nn.Linear(3, 2).parameters(), **options)
    use(optimizer)
    return optimizer


def samples():
    """Options differ from their defaults, so that losing one shows."""
    sj.random.seed(1)
    window = {"stride": 2, "padding": 1, "dilation": 2}
    norm = nn.BatchNorm(4, eps=0.5, momentum=0.3)
    use(norm)
    generator = sj.random.Generator(2)
    use(generator)
    dtypes = [*sj.__array_namespace_info__().dtypes().values(), sj.float16, sj.bfloat16]
    return [
        *(sj.arange(6).reshape(2, 3).astype(dtype).T for dtype in dtypes),
        sj.topk(sj.asarray([3, 1, 4]), 2),
        generator,
        nn.Linear(4, 3),
        nn.Embedding(5, 2),
        nn.LayerNorm(4, eps=0.5),
        nn.RMSNorm(4, eps=0.5),
        norm.eval(),
        nn.Dropout(1.0),
        nn.MultiHeadAttention(4, 2),
        nn.Conv(4, 2, (2,), groups=2, **window),
        nn.ConvTranspose(4, 2, (2,), groups=2, output_padding=1, **window),
        nn.MaxPool(2, round_up=True, **window),
        nn.AveragePool(2, round_up=True, count_padding=False, **window),
        nn.Sequential(nn.Linear(4, 4), sj.tanh),
        *(nn.ReLU(), nn.LeakyReLU(0.3), nn.GELU("tanh"), nn.SiLU(), nn.Sigmoid(), nn.Tanh()),
        after_a_step(optim.SGD, lr=0.1, momentum=0.5, weight_decay=0.2, nesterov=True),
        after_a_step(optim.AdamW, lr=optim.linear_decay(1.0, 9), betas=(0.5, 0.6), eps=0.1),
        optim.exponential_decay(1.0, 0.5),
        optim.step_decay(1.0, 2, 0.3),
        optim.warmup(2, optim.cosine_decay(1.0, 9, 0.1)),
    ]


def use(thing):
    """Arrays that depend on all of its state."""
    if isinstance(thing, sj.Array):
        return [thing]
    if isinstance(thing, tuple):
        return list(thing)
    if isinstance(thing, sj.random.Generator):
        return [thing.random(3)]
    if isinstance(thing, optim.Optimizer):
        thing.step([sj.cos(x.detach()) for x in thing.params])
        return [*thing.params, *thing.state_dict().values()]
    if isinstance(thing, nn.Embedding):
        return [thing([4, 0])]
    if isinstance(thing, nn.Module):
        x = 3 * sj.sin(sj.arange(32, dtype=sj.float32)).reshape(2, 4, 4)
        return [thing(x), *thing.parameters()]
    return [sj.asarray([thing(step) for step in range(12)])]


def observe(thing):
    return [(x.dtype.name, x.requires_grad, x.detach().tolist()) for x in use(thing)]


def pin(path):
    path.write_bytes(pickle.dumps([(pickle.dumps(x, 4), observe(x)) for x in samples()], 4))


def check(path):
    for stored, expected in pickle.loads(path.read_bytes()):
        thing = pickle.loads(stored)
        for (*kind, values), (*old_kind, old_values) in zip(observe(thing), expected, strict=True):
            assert kind == old_kind, (thing, kind, old_kind)
            np.testing.assert_allclose(values, old_values, 1e-5, 1e-6, err_msg=repr(thing))

    classes = {x for module in (nn, optim) for x in vars(module).values() if inspect.isclass(x)}
    public = {x for x in classes if issubclass(x, nn.Module | optim.Optimizer)}
    missing = public - {type(x) for x in samples()} - {nn.Module, optim.Optimizer}
    assert not missing, f"the next release's pickle would lack {missing}"


if __name__ == "__main__":
    (pin if "--pin" in sys.argv else check)(Path(sys.argv[1]))
