"""The training steps that are timed. Each takes a batch of sequences, and gives its loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

Wrap = Callable[[Callable[..., Any]], Callable[..., Any]]


@dataclass(frozen=True)
class Step:
    kind: str
    batch: int
    length: int
    features: int
    hidden: int
    tape_is_outside: bool = False  # If so, only the model is wrapped, and the rest runs eagerly.

    @property
    def name(self) -> str:
        outside = ", tape outside" * self.tape_is_outside
        return f"{self.kind} {self.features}->{self.hidden}, {self.batch}x{self.length}{outside}"

    def build(self, wrap: Wrap) -> Callable[[], Any]:
        keras.utils.set_random_seed(0)
        x = tf.random.normal([self.batch, self.length, self.features])
        model = keras.Sequential([*_LAYERS[self.kind](self.hidden), keras.layers.Dense(1)])
        model(x)
        optimizer, weights = keras.optimizers.SGD(0.01), model.trainable_variables

        def loss_of(x: Any) -> Any:
            return tf.reduce_mean(tf.square(model(x, training=True) - 1))

        def step(forward: Callable[..., Any], x: Any) -> Any:
            with tf.GradientTape() as tape:
                loss = forward(x)
            optimizer.apply(tape.gradient(loss, weights), weights)
            return loss

        if self.tape_is_outside:
            forward = wrap(loss_of)
            return lambda: step(forward, x)
        whole = wrap(lambda x: step(loss_of, x))
        return lambda: whole(x)


class _Euler(keras.layers.Layer):  # type: ignore[misc]
    """Integrates a learned differential equation."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.drive = keras.layers.Dense(hidden)
        self.weight = self.add_weight((hidden, hidden))

    def call(self, x: Any) -> Any:
        forces = self.drive(x)

        def turn(i: Any, position: Any, velocity: Any) -> Any:
            velocity += 0.05 * (tf.tanh(position @ self.weight) - velocity + forces[:, i])
            return i + 1, position + 0.05 * velocity, velocity

        length, start = tf.shape(x)[1], forces[:, 0]
        return tf.while_loop(lambda *_: True, turn, (0, start, start), maximum_iterations=length)[1]


class _Smoothing(keras.layers.Layer):  # type: ignore[misc]
    """A moving average with a learned rate for each channel, by tf.scan."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.mix = keras.layers.Dense(hidden)
        self.rate = self.add_weight((hidden,))

    def call(self, x: Any) -> Any:
        rows, rate = tf.transpose(self.mix(x), [1, 0, 2]), tf.sigmoid(self.rate)
        return tf.scan(lambda level, row: level + rate * (row - level), rows)


_LAYERS: dict[str, Callable[[int], list[Any]]] = {
    "Euler": lambda n: [_Euler(n)],
    "GRU": lambda n: [keras.layers.GRU(n, return_sequences=True)],
    "LSTM": lambda n: [keras.layers.LSTM(n)],
    "scan": lambda n: [_Smoothing(n)],
    "two LSTMs": lambda n: [keras.layers.LSTM(n, return_sequences=True), keras.layers.LSTM(n)],
}

STEPS = [
    Step("LSTM", 8, 50, 8, 32),
    Step("LSTM", 32, 100, 64, 128),
    Step("LSTM", 32, 100, 64, 128, tape_is_outside=True),
    Step("two LSTMs", 64, 50, 256, 512),
    Step("GRU", 1, 500, 16, 64),
    Step("GRU", 32, 100, 128, 256),
    Step("Euler", 32, 200, 4, 32),
    Step("scan", 16, 1000, 16, 64),
]
