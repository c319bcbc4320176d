"""A small neural network that learns to pick, from sets of candidates whose agreement with the truth is known.

Its first layer reads each space with the same weights, and the second their mean and maximum. It has two outputs for
a candidate: a score to rank by, and the log odds of its ARI.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit, softmax

from cvicube.analysis.ranker.context import IN_A_SPACE, IN_SPACES, Singles
from cvicube.core.arrays import Bools, Floats

Bytes = NDArray[np.int8]
Layers = list[Singles]  # weights, biases, weights, ...

STEPS_PER_UNIT = 24  # inputs are kept as bytes, in so many steps to a standard deviation
_SPACES = IN_SPACES // IN_A_SPACE
_WIDTH = 32
_BATCH, _RATE, _DECAY, _DROPOUT = 16, 3e-3, 2.0, 0.45
_BEST, _OTHERS = 12, 36  # candidates shown from a set at each step
_TEMPERATURE = 0.05  # a loss of so much ARI makes a candidate e times less worth picking
_GREED = 15  # the weight of the expected ARI in the loss, beside the cross-entropy
_GUESSING = 3  # the weight of the second output


class Lesson(NamedTuple):
    """One data set's distinct candidates, best first."""

    inputs: Bytes
    ari: Singles


def outputs(layers: Layers, inputs: Bytes) -> Singles:
    return _forward(layers, inputs * np.float32(1 / STEPS_PER_UNIT))[-1]


def learn(lessons: Sequence[Lesson], chances: Floats, shown: Bools, count: int, rng: Generator) -> Layers:
    """Fit by Adam, with weight decay, dropout of inputs and a learning rate that falls to zero.

    It meets `count` lessons, drawn by their `chances`. `shown` says which inputs it may use: those of one space,
    and then those of none.
    """
    steps = math.ceil(count / _BATCH)
    first = rng.normal(0, 0.5 / len(shown) ** 0.5, (len(shown), _WIDTH)) * shown[:, None]
    second, last = (rng.normal(0, a**-0.5, (a, b)) for a, b in ((2 * _WIDTH, _WIDTH), (_WIDTH, 2)))
    start = first, np.zeros((_SPACES, _WIDTH)), second, np.zeros(_WIDTH), last, np.zeros(2)
    layers = [part.astype(np.float32) for part in start]
    means, squares = [np.zeros_like(part) for part in layers], [np.zeros_like(part) for part in layers]
    for step, batch in enumerate(rng.choice(len(lessons), (steps, _BATCH), p=chances), 1):
        inputs, ari, stands_for = map(np.stack, zip(*(_some(lessons[i], rng) for i in batch), strict=True))
        kept = ((rng.random((_BATCH, 1, len(shown))) > _DROPOUT) * shown / (1 - _DROPOUT)).astype(np.float32)
        kept = np.concatenate([np.tile(kept[..., :IN_A_SPACE], _SPACES), kept[..., IN_A_SPACE:]], axis=2)
        slopes = _gradient(layers, inputs * (kept / STEPS_PER_UNIT), ari, stands_for)
        rate = _RATE * min(step / 50, 1) * (1 - step / steps) * (1 - 0.99**step) ** 0.5
        for part, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-8) + _DECAY * part)
    return layers


def _some(lesson: Lesson, rng: Generator) -> tuple[Bytes, Singles, Singles]:
    """Return the best candidates and an even sample of the rest, with the log of how many each stands for."""
    each = max(len(lesson.ari) - _BEST, 1) / _OTHERS
    rows = np.r_[:_BEST, _BEST + ((np.arange(_OTHERS) + rng.random(_OTHERS)) * each).astype(int)] % len(lesson.ari)
    return lesson.inputs[rows], lesson.ari[rows], np.log([1, each], dtype=np.float32).repeat([_BEST, _OTHERS])


def _forward(layers: Layers, inputs: Singles) -> tuple[Singles, Singles, Singles, Singles]:
    first, by_space, second, biases, last, offsets = layers
    each = (inputs[:, :IN_SPACES].reshape(-1, IN_A_SPACE) @ first[:IN_A_SPACE]).reshape(len(inputs), _SPACES, -1)
    each = np.maximum(each + (inputs[:, IN_SPACES:] @ first[IN_A_SPACE:])[:, None] + by_space, 0)
    pooled = np.hstack([each.mean(axis=1), each.max(axis=1)])
    hidden = np.maximum(pooled @ second + biases, 0)
    return each, pooled, hidden, hidden @ last + offsets


def _gradient(layers: Layers, batch: Singles, ari: Singles, stands_for: Singles) -> Layers:
    inputs = batch.reshape(-1, batch.shape[2])
    each, pooled, hidden, output = _forward(layers, inputs)
    at_output = _loss_slope(output.reshape(*ari.shape, 2), ari, stands_for).reshape(-1, 2)
    at_hidden = at_output @ layers[4].T * (hidden > 0)
    at_mean, at_maximum = np.split((at_hidden @ layers[2].T)[:, None], 2, axis=2)
    at_each = (at_mean / _SPACES + at_maximum * (each == pooled[:, None, each.shape[2] :])) * (each > 0)
    in_spaces = inputs[:, :IN_SPACES].reshape(-1, IN_A_SPACE).T @ at_each.reshape(-1, each.shape[2])
    return [
        *(np.r_[in_spaces, inputs[:, IN_SPACES:].T @ at_each.sum(axis=1)], at_each.sum(axis=0)),
        *(pooled.T @ at_hidden, at_hidden.sum(axis=0), hidden.T @ at_output, at_output.sum(axis=0)),
    ]


def _loss_slope(output: Singles, ari: Singles, stands_for: Singles) -> Singles:
    """The score is to make good picks likely. The guess matters most for the candidates that it would pick."""
    score, ari_odds = np.moveaxis(output, 2, 0)
    picked, worthy = softmax(score + stands_for, axis=1), softmax(ari / _TEMPERATURE + stands_for, axis=1)
    regret = picked * ((picked * ari).sum(axis=1, keepdims=True) - ari)
    weight = picked + softmax(stands_for, axis=1)
    slopes = picked - worthy + _GREED * regret, _GUESSING * weight * (expit(ari_odds) - ari.clip(0))
    return np.stack(slopes, axis=2).astype(output.dtype)
