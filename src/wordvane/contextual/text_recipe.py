"""How a pretrained Transformer makes a text's vector, as sentence-transformers wrote it in the model's folder."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from wordvane.errors import FormatError, InputError
from wordvane.formats import sentence_modules
from wordvane.formats.sentence_modules import Dense, FindFile, Module, read_json, read_limit

# Each way of pooling, and the switch for it in an older config. Several are put side by side, in this order.
_SWITCHES = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}
_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid")
_FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")  # that name a config
# The Transformer's other settings that change its vectors, and the only value of each that is followed
_USUAL_SETTINGS = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
}
_EXTRA_ARGUMENTS = ("_args", "_kwargs", "tokenizer_name_or_path")  # how the names end of those that must be empty


class Normalize(NamedTuple):
    """A step that scales a vector to length 1."""


class TextRecipe(NamedTuple):
    """The steps from a text to its vector.

    Attributes:
        poolings: How the states of the last layer are pooled: keys of `_SWITCHES`.
        steps: What is then done to the vector, in order.
        dim: How many of its numbers are kept in the end.
        prompt: What is put before every text.
        pools_prompt: Whether the prompt's states are pooled too.
        max_pieces: The most that are read, special ones included; or None for as many as the model can take.
        lowers: Whether a text is put in lower case first.
    """

    poolings: tuple[str, ...]
    steps: tuple[Dense | Normalize, ...]
    dim: int
    prompt: str = ""
    pools_prompt: bool = True
    max_pieces: int | None = None
    lowers: bool = False


def read_recipe(find: FindFile, name: str, dim: int, default_pooling: str) -> TextRecipe:
    """Return the recipe of the model with this name, whose states have `dim` numbers. Raise if a step is not known."""
    modules = sentence_modules.read_modules(find)
    if not modules:
        return TextRecipe((default_pooling,), (), dim)
    kinds = [module.kind for module in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or modules[0].folder or not {*kinds[2:]} <= {"Dense", "Normalize"}:
        raise _refusal(name, f"the modules {', '.join(kinds)}")

    config = _read_transformer_config(find, name)
    pooling_file = modules[1].file("config.json")
    pooling_path = find(pooling_file)
    if pooling_path is None:
        raise FormatError(f"{name} has no {pooling_file}, which says how it pools. Download the whole model.")
    pooling_config = read_json(pooling_path)
    poolings = _poolings_of(pooling_config, name)
    steps, dim = _read_steps(find, name, modules[2:], dim * len(poolings))
    settings = sentence_modules.read_settings(find)
    return TextRecipe(
        poolings,
        steps,
        dim=min(dim, settings.max_dim or dim),
        prompt=settings.prompt,
        pools_prompt=bool(pooling_config.get("include_prompt", True)),
        max_pieces=read_limit(config, "max_seq_length", name),
        lowers=bool(config.get("do_lower_case")),
    )


def _refusal(name: str, what: str) -> FormatError:
    return FormatError(f"{name} makes a text's vector with {what}, which wordvane cannot. Use sentence-transformers.")


def _read_transformer_config(find: FindFile, name: str) -> dict[str, Any]:
    configs = (read_json(find(f"sentence_{family}_config.json")) for family in _FAMILIES)
    config: dict[str, Any] = next(filter(None, configs), {})
    for key, value in config.items():
        if value != _USUAL_SETTINGS.get(key, value) or (key.endswith(_EXTRA_ARGUMENTS) and value):
            raise _refusal(name, f"the setting {key}={value!r:.80}")
    return config


def _poolings_of(config: dict[str, Any], name: str) -> tuple[str, ...]:
    poolings = config.get("pooling_mode") or [mode for mode, switch in _SWITCHES.items() if config.get(switch)]
    names = tuple(map(str, poolings)) if isinstance(poolings, list) else (str(poolings),)
    if not _SWITCHES.keys() >= set(names):
        raise _refusal(name, f"the pooling {poolings!r:.80}")
    return names or ("mean",)


def _find_if_reachable(find: FindFile, file: str) -> Path | None:
    """Find a file that few models have, and that must not keep the others from working without the network."""
    try:
        return find(file)
    except InputError:
        return None


def _read_steps(
    find: FindFile, name: str, modules: list[Module], dim: int
) -> tuple[tuple[Dense | Normalize, ...], int]:
    """Return the steps after pooling, and how many numbers a vector has after them."""
    steps: list[Dense | Normalize] = []
    for module in modules:
        if module.kind == "Normalize":
            sentence_modules.read_step_config(partial(_find_if_reachable, find), module)
            steps.append(Normalize())
            continue
        dense = sentence_modules.read_dense(find, module, dim)
        if dense.activation not in _ACTIVATIONS:
            raise _refusal(name, f"the activation {dense.activation}")
        steps.append(dense)
        dim = len(dense.bias)
    return tuple(steps), dim
