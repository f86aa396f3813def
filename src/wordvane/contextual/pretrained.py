"""A pretrained Transformer, through Hugging Face's transformers."""

import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
from numpy.typing import NDArray
from torch import Tensor

from wordvane._io.endings import ending_of, refuse_promise
from wordvane._io.outputs import PathLike, as_path
from wordvane.contextual.encoder import TokenizedText
from wordvane.contextual.pretrained_pieces import PretrainedPieces
from wordvane.contextual.pretrained_texts import PretrainedTexts, with_fast_attention
from wordvane.contextual.pretrained_weights import ModelFiles, read_weights
from wordvane.contextual.text_recipe import TextRecipe, read_recipe
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.errors import FormatError, InputError, OutputError
from wordvane.formats.sentence_modules import read_bytes
from wordvane.text.tokenizer import Tokenizer

_MAX_WINDOW = 512  # attention's memory grows with its square, and few models learnt much about longer texts
_DEFAULT_DEPTH = 0.8  # the share of the layers that is used. The last ones serve the training task more than meaning
_NO_LIMIT = 10**9  # a tokenizer without a limit gives a larger number for it
_SAMPLE_TEXT = "a"  # on which a model is tried, to learn its special pieces and its size
_QUIET_LOCK = threading.RLock()  # two blocks of `_quietly` that overlapped would each put back the other's settings


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence transformers, which would report each unused weight of a model's head. Keep PyTorch's random state."""
    logging = transformers.utils.logging
    with _QUIET_LOCK, ExitStack() as restoring:
        restoring.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled() and not sys.stderr.isatty():  # on a terminal, a download shows progress
            if are_progress_bars_disabled():  # the hub's own, which transformers turns on together with its own
                restoring.callback(disable_progress_bars)
            restoring.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        restoring.enter_context(torch.random.fork_rng(devices=[]))
        yield


def _cannot_load(name: str, reason: str) -> InputError:
    return InputError(
        f"Cannot load the model {name!r}: {reason}. Give a name on Hugging Face, such as distilbert-base-uncased, "
        "which needs the network the first time; a folder with a text model's config, tokenizer and safetensors "
        "weights; or a file from `wv.contextual.train`."
    )


def _first_sentence(error: Exception) -> str:
    """Return the start of another library's message, without a full stop."""
    message = str(error).strip() or type(error).__name__
    return re.split(r"(?<=\.)\s|\n", message)[0][:300].rstrip(".")


def _load_tokenizer_and_model(name: str) -> tuple[Any, Any, ModelFiles]:
    """Open a model by its folder or name. No code from its repository is run, and no pickle is read."""
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        files = ModelFiles(name)
        weights = read_weights(files, config)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, config=config)
        with torch.device("meta"):  # no memory is taken for this model, which only tells the class
            empty = transformers.AutoModel.from_config(config, trust_remote_code=False, attn_implementation="eager")
        model, report = type(empty).from_pretrained(
            None, config=config, state_dict=weights, attn_implementation="eager", output_loading_info=True
        )
    except Exception as error:  # the libraries raise many kinds, some of them plain Exception
        raise _cannot_load(name, _first_sentence(error)) from error

    missing = sorted(key for key in report["missing_keys"] if not re.search("pooler|decoder", key))  # those go unused
    if missing:
        raise _cannot_load(name, f"it lacks weights, such as {missing[0]}, which would be left random")
    if not getattr(tokenizer, "is_fast", False) or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise _cannot_load(name, "it has no tokenizer that gives the places of its pieces")
    return tokenizer, model.float().eval(), files


def _prefix_and_suffix(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the special pieces to put before a text, and those to put after it."""
    sample = tokenizer(_SAMPLE_TEXT, return_special_tokens_mask=True)
    text_positions = np.flatnonzero(np.equal(sample["special_tokens_mask"], 0))
    prefix = sample["input_ids"][: text_positions[0]]
    suffix = sample["input_ids"][text_positions[-1] + 1 :]
    if not prefix and not suffix and tokenizer.bos_token_id is not None:
        prefix = [tokenizer.bos_token_id]  # GPT-2's first state is the same whatever its word
    return prefix, suffix


def _window_size(config: Any, tokenizer: Any) -> int:
    """Return how many pieces to give the model at once."""
    positions: int = getattr(config, "max_position_embeddings", None) or _MAX_WINDOW
    if positions % 8 != 0:
        positions -= 2  # RoBERTa has 514 because its positions start at 2, which otherwise only its tokenizer tells
    tokenizer_limit: int = tokenizer.model_max_length
    return min(_MAX_WINDOW, tokenizer_limit, positions)


def _text_limit(network: Any, tokenizer: Any, stated: int | None) -> int:
    """Return how many of a text's pieces its vector is made from. `stated` is what its recipe says."""
    positions: int = getattr(network.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    if (padding_position := getattr(table, "padding_idx", None)) is not None:
        positions -= padding_position + 1  # RoBERTa's start after that
    limits = [limit for limit in (stated or tokenizer.model_max_length, positions) if 0 < limit < _NO_LIMIT]
    return min(limits, default=_MAX_WINDOW)


def _default_pooling(config: Any) -> str:
    """Return how to pool a model that does not say. In a chat model, only the last piece sees the whole text."""
    architecture = (getattr(config, "architectures", None) or [""])[0]
    return "lasttoken" if architecture.endswith("ForCausalLM") and getattr(config, "is_causal", True) else "mean"


class PretrainedEncoder:
    """The `Encoder` for a model in Hugging Face's layout. Of an encoder-decoder such as T5, it runs the encoder."""

    def __init__(self, name: str, device: Any) -> None:
        with _quietly():
            tokenizer, model, self._files = _load_tokenizer_and_model(name)
        self._piece_tokenizer = tokenizer
        self._pieces = PretrainedPieces(tokenizer)
        self._whole_model = model
        self._network = model.get_encoder() if model.config.is_encoder_decoder else model
        self._network.to(device)

        self.window = _window_size(model.config, tokenizer)
        self.prefix_ids, self.suffix_ids = _prefix_and_suffix(tokenizer)
        self.unknown_id: int | None = tokenizer.unk_token_id
        self.padding_id: int = tokenizer.pad_token_id or 0
        self.tokenizer: Tokenizer | None = Tokenizer()
        self.device = device
        self.metadata: dict[str, Any] = {"name": name, "architecture": model.config.model_type}

        # Each architecture's config has its own names for the sizes, so they are read off a run.
        sample_ids = tokenizer(_SAMPLE_TEXT)["input_ids"]
        try:
            with torch.inference_mode():
                ids = torch.tensor([sample_ids], device=device)
                output = self._network(input_ids=ids, output_hidden_states=True, output_attentions=True)
            self.layers = len(output.attentions)
            self.heads = int(output.attentions[0].shape[1])
            self.dim = int(output.hidden_states[-1].shape[-1])
        except Exception as error:
            raise _cannot_load(name, "it does not read plain text with layers of attention") from error
        self.default_layer = max(1, round(_DEFAULT_DEPTH * self.layers))

        self._recipe_files: dict[str, bytes] = {}  # those that have been read, by their names within the model
        if self._files.is_local:  # whose files may change later
            self._try_recipe()

    @cached_property
    def _recipe(self) -> TextRecipe:
        """How the model makes a text's vector. Hugging Face is asked for that only when it is needed."""

        def find_and_keep(file: str) -> Path | None:
            path = self._files.find_surely(file)
            if path:
                self._recipe_files[file] = read_bytes(path)
            return path

        pooling = _default_pooling(self._whole_model.config)
        return read_recipe(find_and_keep, self.metadata["name"], self.dim, pooling)

    def _try_recipe(self) -> None:
        """Read the recipe. One that cannot be followed is an error only in `embed`, as words do not need it."""
        with suppress(FormatError):
            self._recipe  # noqa: B018

    @cached_property
    def _texts(self) -> PretrainedTexts:
        limit = _text_limit(self._network, self._piece_tokenizer, self._recipe.max_pieces)
        with _quietly():
            network = with_fast_attention(self._network)
        return PretrainedTexts(network, self._piece_tokenizer, self._recipe, limit, self.dim, self.device)

    def text_dim(self) -> int:
        """Return how many numbers a text's vector has by the model's own rule."""
        return self._recipe.dim

    def embed(self, texts: list[str], layer: int | None, is_mean: bool, report: Callable[[int], object]) -> TextVectors:
        """Return the texts' vectors, from that layer or else the last: as the folder says, or the plain mean."""
        return self._texts.embed(texts, layer, is_mean, report)

    def save(self, path: PathLike) -> None:
        """Write the model, its tokenizer and its recipe to a folder, which gets its name only when it is whole."""
        refuse_promise(path, ending_of(path), "a folder", "Give a name without that ending")
        folder = as_path(path).resolve()
        self._try_recipe()
        try:
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise OutputError(f"Cannot write {path}: a pretrained model is a folder, which must be new or empty.")
            draft = Path(tempfile.mkdtemp(".part", ".wordvane-", folder.parent))
            try:
                with _quietly():
                    self._whole_model.save_pretrained(draft / "model")
                    self._piece_tokenizer.save_pretrained(draft / "model")
                for file, content in self._recipe_files.items():
                    (draft / "model" / file).parent.mkdir(parents=True, exist_ok=True)
                    (draft / "model" / file).write_bytes(content)
                (draft / "model").replace(folder)
            finally:
                shutil.rmtree(draft)
        except OSError as error:
            raise OutputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error

    def tokenize(self, text: str) -> TokenizedText:
        """Split a text into the model's pieces."""
        return self._pieces.tokenize(text)

    def word_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the spans of a text's words as a corpus has them, and of each punctuation mark between them."""

        def marks(start: int, end: int) -> list[tuple[int, int]]:
            return [(i, i + 1) for i in range(start, end) if not text[i].isspace()]

        spans = []
        previous_end = 0
        for start, end in Tokenizer().spans(text):
            spans += marks(previous_end, start)
            spans.append((start, end))
            previous_end = end
        return spans + marks(previous_end, len(text))

    def hidden_states(self, ids: Tensor, is_padding: Tensor, layer: int) -> Tensor:
        """Return the states after so many layers: (batch, length, dim)."""
        output = self._network(input_ids=ids, attention_mask=(~is_padding).long(), output_hidden_states=True)
        return output.hidden_states[layer]

    def attention(self, ids: Tensor, layer: int) -> Tensor:
        """Return the attention weights in that layer, counted from 1: (batch, heads, length, length)."""
        output = self._network(input_ids=ids, attention_mask=torch.ones_like(ids), output_attentions=True)
        return output.attentions[layer - 1]

    def embedding_matrix(self) -> NDArray[np.float32]:
        """Return the pieces' input vectors, by id."""
        matrix: NDArray[np.float32] = self._network.get_input_embeddings().weight.detach().cpu().numpy()
        return matrix

    def embeddings(self) -> Embeddings:
        """Return the embedding matrix as an ordinary model, which keeps case if this one does."""
        matrix = self.embedding_matrix()
        rows = self._pieces.ids_by_spelling(len(matrix))
        folds_case = np.array_equal(self.tokenize("The").ids, self.tokenize("the").ids)
        return Embeddings(rows, matrix[list(rows.values())], tokenizer=Tokenizer(keep_case=not folds_case))
