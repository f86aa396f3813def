"""A pretrained Transformer's vectors for texts, which are those of sentence-transformers (Reimers and Gurevych 2019).

In the shapes, B is the batch, T the length in pieces and D the dimension.
"""

import copy
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import tokenizers
import torch
from torch import Tensor

from wordvane.contextual.pooling import padded_batches
from wordvane.contextual.text_recipe import Normalize, TextRecipe
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.formats.sentence_modules import Dense
from wordvane.text.pieces.tokenizer import without_surrogates


def with_fast_attention(network: Any) -> Any:
    """Return a network with the same weights, shared, whose attention is PyTorch's fused one if it can be.

    That one does not give the attention's weights, which is why a model is not loaded with it.
    """
    shared = {id(tensor): tensor for tensor in chain(network.parameters(), network.buffers())}
    twin = copy.deepcopy(network, shared)
    with suppress(AttributeError, ValueError):  # in an older transformers, or an architecture without it
        twin.set_attn_implementation("sdpa")
    return twin


class PretrainedTexts:
    """Embeds texts with a network and transformers' tokenizer for it. Threads may share one."""

    def __init__(
        self, network: Any, tokenizer: Any, recipe: TextRecipe, max_pieces: int, dim: int, device: Any
    ) -> None:
        self._network = network
        self._recipe = recipe
        self._state_dim = dim
        self._device = device
        self._padding_id = tokenizer.pad_token_id or 0
        self._unknown_id = tokenizer.unk_token_id
        self._takes_types = "token_type_ids" in tokenizer.model_input_names

        # A copy, since transformers changes its own tokenizer's limit at every call.
        backend = tokenizers.Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        backend.no_padding()
        backend.enable_truncation(max_pieces, direction=tokenizer.truncation_side)
        if recipe.lowers:
            later_steps = [backend.normalizer] if backend.normalizer is not None else []
            backend.normalizer = tokenizers.normalizers.Sequence([tokenizers.normalizers.Lowercase(), *later_steps])
        self._backend = backend

        self._unpooled = 0  # pieces at a text's start
        if recipe.prompt and not recipe.pools_prompt:
            prompt_ids = backend.encode(recipe.prompt).ids
            self._unpooled = len(prompt_ids) - (prompt_ids[-1] in tokenizer.all_special_ids)

    def embed(self, texts: list[str], layer: int | None, is_mean: bool, report: Callable[[int], object]) -> TextVectors:
        """Return the vectors and the coverage of some texts. A text without pieces gets zeros.

        Args:
            texts: The texts.
            layer: The layer whose states are pooled, or None for the model's output.
            is_mean: Take the plain mean of the states, in place of the recipe's pooling and its later steps.
            report: It is told how many texts are done.
        """
        recipe = self._recipe
        encoded = self._backend.encode_batch_fast([recipe.prompt + without_surrogates(text) for text in texts])
        coverage = np.zeros(len(texts), np.float32)
        inputs = {}  # by the text's number
        for i, encoding in enumerate(encoded):
            ids = encoding.ids
            own_pieces = len(ids) - sum(encoding.special_tokens_mask)
            if own_pieces and texts[i].strip():
                inputs[i] = ids
                coverage[i] = 1 - ids.count(self._unknown_id) / own_pieces

        dim = self._state_dim if is_mean else recipe.dim
        vectors = np.zeros((len(texts), dim), np.float32)
        longest_first = sorted(inputs, key=lambda i: -len(inputs[i]))
        done = 0
        for ids, is_padding in padded_batches([inputs[i] for i in longest_first], self._padding_id):
            report(done)
            rows = longest_first[done : done + len(ids)]
            with torch.inference_mode():
                states = self._states(ids, is_padding, [encoded[i].type_ids for i in rows], layer)
                is_pooled = ~is_padding.to(self._device)
                is_pooled[:, : self._unpooled] = False
                parts = [_pool(states, is_pooled, mode) for mode in (["mean"] if is_mean else recipe.poolings)]
                pooled = torch.cat(parts, dim=1).cpu().numpy()
            for step in () if is_mean else recipe.steps:
                pooled = normalized(pooled) if isinstance(step, Normalize) else _apply_dense(step, pooled)
            vectors[rows] = pooled[:, :dim]
            done += len(ids)
        return TextVectors(vectors, coverage)

    def _states(self, ids: Tensor, is_padding: Tensor, types: list[list[int]], layer: int | None) -> Tensor:
        """Return the states of a batch: (B, T, D). `types` are the pieces' segments, which are nearly always 0."""
        inputs = {"input_ids": ids, "attention_mask": (~is_padding).long()}
        if self._takes_types and any(types[0]):
            inputs["token_type_ids"] = torch.tensor([row + [0] * (ids.shape[1] - len(row)) for row in types])
        inputs = {name: tensor.to(self._device) for name, tensor in inputs.items()}
        output = self._network(**inputs, output_hidden_states=layer is not None)
        return output.last_hidden_state if layer is None else output.hidden_states[layer]


def _pool(states: Tensor, is_pooled: Tensor, mode: str) -> Tensor:
    """Return one vector for each text from the states that are to be pooled: (B, T, D), (B, T) -> (B, D)."""
    B, T, _ = states.shape
    places = torch.arange(1, T + 1, device=states.device) * is_pooled  # from 1, and 0 where a state is not pooled
    if mode in ("cls", "lasttoken"):
        chosen = is_pooled.int().argmax(dim=1) if mode == "cls" else places.argmax(dim=1)  # argmax takes the first
        return states[torch.arange(B), chosen]
    if mode == "max":
        return states.masked_fill(~is_pooled[:, :, None], -torch.inf).amax(dim=1).nan_to_num(neginf=0.0)
    weights = (places if mode == "weightedmean" else is_pooled).float()
    total = weights.sum(dim=1, keepdim=True).clamp(min=1)
    sums = torch.bmm(weights[:, None], states)[:, 0]
    return sums / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)


def _apply_dense(dense: Dense, vectors: Floats) -> Floats:
    """Return the vectors after a Dense step. The products are PyTorch's, whose threads BLAS's would hold up."""
    inputs = torch.from_numpy(vectors)
    activation = getattr(torch.nn, dense.activation)()
    outputs = activation(inputs @ torch.from_numpy(dense.weights) + torch.from_numpy(dense.bias))
    if dense.residual is not None:
        outputs += inputs @ torch.from_numpy(dense.residual)
    result: Floats = outputs.numpy()
    return result
