"""BERT's forward pass in NumPy, for the sentence models that come with no ONNX file.

Devlin et al., "BERT: Pre-training of Deep Bidirectional Transformers for Language
Understanding", 2019. It takes one text at a time, so there is no padding and no mask. PyTorch
would do this too, but does not fit a function's bundle.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from semantic_loop.llm.safetensors_file import Weights

States: TypeAlias = NDArray[np.floating]
"""A row for each token."""

# Abramowitz and Stegun, formula 7.1.26: the error function, to within 1.5e-7.
_ERF_SCALE = 0.3275911
_ERF_POLYNOMIAL = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


class Bert:
    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._weights = weights
        self._tensor = cache(weights.get)

    def __call__(self, ids: list[int]) -> States:
        states: States = (
            self._weights.get("embeddings.word_embeddings.weight", ids)
            + self._tensor("embeddings.position_embeddings.weight")[: len(ids)]
            + self._tensor("embeddings.token_type_embeddings.weight")[0]
        )
        states = self._layer_norm("embeddings", states)
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attention(f"{layer}.attention.self", states)
            states = self._add_and_norm(f"{layer}.attention.output", attended, states)
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._add_and_norm(f"{layer}.output", widened, states)
        return states

    def _attention(self, name: str, states: States) -> States:
        query, key, value = (
            self._linear(f"{name}.{part}", states)
            .reshape(len(states), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: States = shares / shares.sum(axis=-1, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _add_and_norm(self, name: str, output: States, residual: States) -> States:
        return self._layer_norm(name, self._linear(f"{name}.dense", output) + residual)

    def _linear(self, name: str, states: States) -> States:
        return (self._tensor(f"{name}.weight") @ states.T).T + self._tensor(f"{name}.bias")

    def _layer_norm(self, name: str, states: States) -> States:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled: States = centred / np.sqrt(
            (centred**2).mean(axis=-1, keepdims=True) + self._epsilon
        )
        weight, bias = (self._tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return scaled * weight + bias


def _gelu(x: States) -> States:
    size = np.abs(x)
    t = 1 / (1 + _ERF_SCALE / math.sqrt(2) * size)
    polynomial = np.zeros_like(x)
    for coefficient in _ERF_POLYNOMIAL:
        polynomial = (polynomial + coefficient) * t
    return np.asarray((x + size * (1 - polynomial * np.exp(-(x**2) / 2))) / 2)
