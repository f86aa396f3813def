"""A pretrained Transformer, through Hugging Face's transformers."""

import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
from numpy.typing import NDArray

from wordvane._io.endings import ending_of, refuse_promise
from wordvane._io.outputs import PathLike, as_path
from wordvane.contextual.encoder import Cut
from wordvane.contextual.pretrained_pieces import PretrainedPieces
from wordvane.contextual.pretrained_weights import read_weights
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, OutputError
from wordvane.text.tokenizer import Tokenizer

_LONGEST_WINDOW = 512  # attention's memory grows with its square, and few models learnt much about longer texts
_DEPTH = 0.8  # of the default layer. The last ones serve the training task more than meaning
_SAMPLE = "a"
_QUIET = threading.RLock()  # two blocks of `_quietly` that overlapped would each put back the other's settings


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers would report each unused weight of a model's head. The missing ones are checked here."""
    logging = transformers.utils.logging
    with _QUIET, ExitStack() as restoring:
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
        "weights; or a file from wordvane contextual train."
    )


def _open(name: str) -> tuple[Any, Any]:
    """No code from the model's repository is run, and no pickle is read."""
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        weights = read_weights(name, config)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, config=config)
        with torch.device("meta"):  # no memory is taken for this one, which only tells the class
            architecture = type(
                transformers.AutoModel.from_config(config, trust_remote_code=False, attn_implementation="eager")
            )
        model, report = architecture.from_pretrained(
            None, config=config, state_dict=weights, attn_implementation="eager", output_loading_info=True
        )
    except Exception as error:  # the libraries raise many kinds, some of them plain Exception
        first = re.split(r"(?<=\.)\s|\n", str(error).strip() or type(error).__name__)[0]
        raise _cannot_load(name, first[:300].rstrip(".")) from error
    if missing := sorted(key for key in report["missing_keys"] if not re.search("pooler|decoder", key)):
        raise _cannot_load(name, f"it lacks weights, such as {missing[0]}, which would be left random")
    if not getattr(tokenizer, "is_fast", False) or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise _cannot_load(name, "it has no tokenizer that gives the places of its pieces")
    return tokenizer, model.float().eval()


class PretrainedEncoder:
    def __init__(self, name: str, device: Any) -> None:
        with _quietly():
            self._tokenizer, self._whole = _open(name)
        config, tokenizer = self._whole.config, self._tokenizer
        self._pieces = PretrainedPieces(tokenizer)
        self._model = (self._whole.get_encoder() if config.is_encoder_decoder else self._whole).to(device)
        self.device, self.facts = device, {"name": name, "architecture": config.model_type}
        framed = tokenizer(_SAMPLE, return_special_tokens_mask=True)
        inner = np.flatnonzero(np.equal(framed["special_tokens_mask"], 0))
        self.opening: list[int] = framed["input_ids"][: inner[0]]
        self.closing: list[int] = framed["input_ids"][inner[-1] + 1 :]
        self.unknown: int | None = tokenizer.unk_token_id
        self.padding: int = tokenizer.pad_token_id or 0
        self.tokenizer: Tokenizer | None = Tokenizer()
        if not self.opening and not self.closing and tokenizer.bos_token_id is not None:
            self.opening = [tokenizer.bos_token_id]  # GPT-2's first state is the same whatever its word
        # RoBERTa's positions start at 2, which only the tokenizer's limit tells.
        positions = getattr(config, "max_position_embeddings", None) or _LONGEST_WINDOW
        self.window: int = min(
            _LONGEST_WINDOW, tokenizer.model_max_length, positions if positions % 8 == 0 else positions - 2
        )
        try:
            with torch.inference_mode():
                found = self._model(
                    input_ids=torch.tensor([framed["input_ids"]], device=device),
                    output_hidden_states=True,
                    output_attentions=True,
                )
            self.layers, self.heads = len(found.attentions), int(found.attentions[0].shape[1])
            self.dim = int(found.hidden_states[-1].shape[-1])
        except Exception as error:
            raise _cannot_load(name, "it does not read plain text with layers of attention") from error
        self.default_layer = max(1, round(_DEPTH * self.layers))

    def save(self, path: PathLike) -> None:
        refuse_promise(path, ending_of(path), "a folder", "Give a name without that ending")
        folder = as_path(path).resolve()
        try:
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise OutputError(f"Cannot write {path}: a pretrained model is a folder, which must be new or empty.")
            draft = Path(tempfile.mkdtemp(".part", ".wordvane-", folder.parent))
            try:
                with _quietly():
                    self._whole.save_pretrained(draft / "model")
                    self._tokenizer.save_pretrained(draft / "model")
                (draft / "model").replace(folder)
            finally:
                shutil.rmtree(draft)
        except OSError as error:
            raise OutputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error

    def cut(self, text: str) -> Cut:
        return self._pieces.cut(text)

    def word_spans(self, text: str) -> list[tuple[int, int]]:
        """Words as in a corpus, and each mark between them."""
        spans, at = [], 0
        for start, end in [*Tokenizer().spans(text), (len(text), len(text))]:
            spans += [(i, i + 1) for i in range(at, start) if not text[i].isspace()] + [(start, end)]
            at = end
        return spans[:-1]

    def states(self, ids: Any, is_padding: Any, layer: int) -> Any:
        found = self._model(input_ids=ids, attention_mask=(~is_padding).long(), output_hidden_states=True)
        return found.hidden_states[layer]

    def attention(self, ids: Any, layer: int) -> Any:
        return self._model(input_ids=ids, attention_mask=torch.ones_like(ids), output_attentions=True).attentions[
            layer - 1
        ]

    def table(self) -> NDArray[np.float32]:
        table: NDArray[np.float32] = self._model.get_input_embeddings().weight.detach().cpu().numpy()
        return table

    def embeddings(self) -> Embeddings:
        rows = self._pieces.spellings(len(self.table()))
        folds_case = np.array_equal(self.cut("The").ids, self.cut("the").ids)
        return Embeddings(rows, self.table()[list(rows.values())], tokenizer=Tokenizer(keep_case=not folds_case))
