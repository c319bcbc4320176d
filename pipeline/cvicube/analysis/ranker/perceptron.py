"""A small neural network that learns to pick, from sets of candidates whose agreement with the truth is known.

It has three outputs for a candidate: a score to rank by, and the log odds of its ARI and of there being no clusters.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

Singles = NDArray[np.float32]
Layers = list[Singles]  # weights, biases, weights, ...

STEPS_PER_UNIT = 24  # inputs are kept as bytes, in so many steps to a standard deviation
_HIDDEN = (96, 48)
_EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 16, 16, 2e-3, 0.3, 0.15
_BEST, _OTHERS = 16, 48  # candidates shown from a set at each step
_TEMPERATURE = 0.05  # a loss of so much ARI makes a candidate e times less worth picking
_GREED = 15  # the weight of the expected ARI in the loss, beside the cross-entropy


class Example(NamedTuple):
    """One simulated data set."""

    inputs: NDArray[np.int8]  # a row for each distinct candidate
    ari: Singles
    formless: bool


def outputs(layers: Layers, inputs: NDArray[np.int8]) -> Singles:
    return _forward(layers, inputs * np.float32(1 / STEPS_PER_UNIT))[-1]


def learn(examples: Sequence[Example], rng: np.random.Generator) -> Layers:
    """Fit by Adam, with weight decay, dropout of inputs and a learning rate that falls to zero."""
    widths = pairwise((examples[0].inputs.shape[1], *_HIDDEN, 3))
    layers = [part.astype(np.float32) for a, b in widths for part in (rng.normal(0, a**-0.5, (a, b)), np.zeros(b))]
    means, squares = [np.zeros_like(part) for part in layers], [np.zeros_like(part) for part in layers]
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(_EPOCHS)])
    batches = np.array_split(order, math.ceil(len(order) / _BATCH))
    for step, batch in enumerate(batches, 1):
        rate = _RATE * min(step / 100, 1) * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5
        slopes = _gradient(layers, [examples[i] for i in batch], rng)
        for part, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-8) + _DECAY * part)
    return layers


def _forward(layers: Layers, inputs: Singles) -> list[Singles]:
    values = [inputs]
    for depth in range(0, len(layers), 2):
        summed = values[-1] @ layers[depth] + layers[depth + 1]
        values.append(np.maximum(summed, 0) if depth + 2 < len(layers) else summed)
    return values


def _gradient(layers: Layers, batch: list[Example], rng: np.random.Generator) -> Layers:
    inputs, ari, stands_for = map(np.stack, zip(*(_shown(example, rng) for example in batch), strict=True))
    kept = rng.random((len(batch), 1, inputs.shape[2])) > _DROPOUT
    values = _forward(layers, np.concatenate(inputs * (kept / (1 - _DROPOUT) / STEPS_PER_UNIT).astype(np.float32)))
    formless = np.array([[example.formless] for example in batch])
    slope = _loss_slope(values.pop().reshape(*ari.shape, 3), ari, stands_for, formless).reshape(-1, 3)
    slopes: Layers = []
    for depth in reversed(range(len(values))):
        slopes[:0] = values[depth].T @ slope, slope.sum(axis=0)
        if depth:
            slope = slope @ layers[2 * depth].T * (values[depth] > 0)
    return slopes


def _shown(example: Example, rng: np.random.Generator) -> tuple[NDArray[np.int8], Singles, Singles]:
    """Return the best candidates and a sample of the rest, with the log of how many each stands for."""
    order = np.argsort(-example.ari) if not example.formless else rng.permutation(len(example.ari))
    order = np.resize(order, max(len(order), _BEST + _OTHERS))
    rows = np.r_[order[:_BEST], rng.permutation(order[_BEST:])[:_OTHERS]]
    stands_for = np.log([1, (len(order) - _BEST) / _OTHERS], dtype=np.float32).repeat([_BEST, _OTHERS])
    return example.inputs[rows], example.ari[rows], stands_for


def _loss_slope(output: Singles, ari: Singles, stands_for: Singles, formless: NDArray[np.bool_]) -> Singles:
    """The score is to make good picks likely. The other outputs matter most for the candidates that it would pick."""
    score, ari_odds, formless_odds = np.moveaxis(output, 2, 0)
    picked, worthy = softmax(score + stands_for, axis=1), softmax(ari / _TEMPERATURE + stands_for, axis=1)
    regret = picked * ((picked * ari).sum(axis=1, keepdims=True) - ari)
    weight = picked + softmax(stands_for, axis=1)
    slopes = (
        (picked - worthy + _GREED * regret) * ~formless,
        3 * weight * (expit(ari_odds) - ari.clip(0)),
        weight * (expit(formless_odds) - formless),
    )
    return np.stack(slopes, axis=2).astype(np.float32)
