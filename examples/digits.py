"""Trains a classifier on scikit-learn's 8x8 handwritten digits.

Run it with `./dev python examples/digits.py [CHECKPOINT]`, or anywhere with stitchjit,
scikit-learn and tqdm installed.
"""

import argparse

from sklearn.datasets import load_digits
from tqdm import trange

import stitchjit as sj
from stitchjit import nn, optim

EPOCHS = 40
BATCH = 64


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a classifier of handwritten digits.")
    parser.add_argument("checkpoint", nargs="?", help="a safetensors file to write the model to")
    checkpoint = parser.parse_args().checkpoint

    sj.random.seed(0)
    digits = load_digits()
    images = sj.asarray(digits.data, sj.float32) / 16
    labels = sj.asarray(digits.target)
    test, train = sj.split(sj.random.permutation(len(images)), [len(images) // 4])

    model = nn.Sequential(
        nn.Linear(64, 128), nn.LayerNorm(128), nn.GELU(), nn.Dropout(0.2), nn.Linear(128, 10)
    )
    starts = range(0, len(train), BATCH)
    optimizer = optim.AdamW(model.parameters(), lr=optim.cosine_decay(1e-2, EPOCHS * len(starts)))

    for _ in (progress := trange(EPOCHS, unit="epoch")):
        order = sj.random.permutation(train)
        for start in starts:
            batch = order[start : start + BATCH]
            loss = nn.cross_entropy(model(images[batch]), labels[batch])
            optimizer.step(sj.grad(loss, optimizer.params))
        progress.set_postfix(loss=f"{loss:.3f}", refresh=False)

    model.eval()
    with sj.no_grad():
        correct = model(images[test]).argmax(-1) == labels[test]
    print(f"test accuracy: {correct.mean():.1%}")
    if checkpoint:
        sj.save_safetensors(checkpoint, model.state_dict())


if __name__ == "__main__":
    main()
