"""The forward pass of DINOv2's small vision transformer (Oquab and others, 2023), in NumPy."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..runtime import threads
from ..runtime.arrays import Array

PATCH, WIDTH, HEADS, LAYERS = 14, 384, 6, 12
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of the levels it was trained on
LOWEST_SCORE = -60  # of attention; less would give subnormal numbers, which are slow
GELU_CUBIC = 0.044715
EPSILON = 1e-6
CUBIC = -0.75  # the parameter of the kernel with which it resamples its table of positions
SHARES = 4  # of the tokens, for threads; a fixed number, so that results do not depend on them

Weights = dict[str, Array]


def layers(picture: Array, weights: Weights) -> Iterator[Array]:
    """Each layer's output as (row, column, WIDTH), from 8-bit RGB of a whole number of patches."""
    rows, columns = picture.shape[0] // PATCH, picture.shape[1] // PATCH
    tokens = _embedded(picture, rows, columns, weights)
    for layer in range(LAYERS):
        prefix = f"encoder.layer.{layer}."
        own = {name.removeprefix(prefix): w for name, w in weights.items() if prefix in name}
        tokens = _layer(tokens, own)
        yield tokens[1:].reshape(rows, columns, WIDTH)


def standardised(tokens: Array) -> Array:
    centred: Array = tokens - tokens.mean(axis=-1, keepdims=True)
    variances = np.einsum("...i,...i", centred, centred)[..., None] / tokens.shape[-1]
    centred /= np.sqrt(variances + EPSILON)
    return centred


def _embedded(picture: Array, rows: int, columns: int, weights: Weights) -> Array:
    """The class token, and then a token for each patch."""
    levels = ((picture / 255 - MEAN) / DEVIATION).astype(np.float32)
    patches = levels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
    name = "embeddings.patch_embeddings.projection"
    tokens = _linear(patches.reshape(rows * columns, -1), weights, name)
    positions = weights["embeddings.position_embeddings"][0]
    side = math.isqrt(len(positions) - 1)
    table = (_resampling(side, rows) @ positions[1:].reshape(side, -1)).reshape(rows, side, WIDTH)
    tokens += (_resampling(side, columns) @ table).reshape(-1, WIDTH)
    return np.vstack([weights["embeddings.cls_token"][0] + positions[0], tokens])


def _resampling(before: int, after: int) -> Array:
    """The matrix of cubic convolution, with the end samples repeated."""
    places = (np.arange(after)[:, None] + 0.5) * before / after - 0.5
    taps = np.floor(places).astype(int) + np.arange(-1, 3)
    t = np.abs(taps - places)
    near, far = ((CUBIC + 2) * t - CUBIC - 3) * t * t + 1, (((t - 5) * t + 8) * t - 4) * CUBIC
    matrix = np.zeros((after, before), np.float32)
    entries: Any = np.arange(after)[:, None], taps.clip(0, before - 1)
    np.add.at(matrix, entries, np.where(t <= 1, near, far))
    return matrix


def _layer(tokens: Array, weights: Weights) -> Array:
    normed = _normed(tokens, weights, "norm1")
    heads = threads.each(functools.partial(_attend, normed, weights), range(HEADS))
    shares = np.array_split(tokens, SHARES), np.array_split(np.hstack(heads), SHARES)
    return np.vstack(threads.each(functools.partial(_update, weights), *shares))


def _attend(tokens: Array, weights: Weights, head: int) -> Array:
    own = slice(head * WIDTH // HEADS, (head + 1) * WIDTH // HEADS)
    queries, keys, values = (
        _linear(tokens, weights, f"attention.attention.{name}", own)
        for name in ("query", "key", "value")
    )
    scores = (queries * (WIDTH // HEADS) ** -0.5) @ keys.T
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores.clip(LOWEST_SCORE, out=scores), out=scores)
    return np.asarray(scores @ values / scores.sum(axis=1, keepdims=True))


def _update(weights: Weights, tokens: Array, attended: Array) -> Array:
    change = _linear(attended, weights, "attention.output.dense")
    tokens = tokens + change * weights["layer_scale1.lambda1"]
    units = _gelu(_linear(_normed(tokens, weights, "norm2"), weights, "mlp.fc1"))
    return np.asarray(tokens + _linear(units, weights, "mlp.fc2") * weights["layer_scale2.lambda1"])


def _gelu(x: Array) -> Array:
    """By its usual approximation with tanh, which is within 0.0005."""
    result: Array = x * x
    result *= GELU_CUBIC * math.sqrt(2 / math.pi)
    result += math.sqrt(2 / math.pi)
    result *= x
    np.tanh(result, out=result)
    result += 1
    result *= x
    result *= 0.5
    return result


def _linear(tokens: Array, weights: Weights, name: str, outputs: slice = slice(None)) -> Array:
    matrix = weights[f"{name}.weight"][outputs]
    result: Array = tokens @ matrix.reshape(len(matrix), -1).T
    result += weights[f"{name}.bias"][outputs]
    return result


def _normed(tokens: Array, weights: Weights, name: str) -> Array:
    return np.asarray(standardised(tokens) * weights[f"{name}.weight"] + weights[f"{name}.bias"])
