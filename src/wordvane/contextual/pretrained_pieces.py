"""The word pieces of a pretrained model: splitting text into them, and spelling them as words."""

import json
import re
import string
from functools import cached_property
from typing import Any

import tokenizers

from wordvane.contextual.encoder import TokenizedText
from wordvane.text.pieces.spelling import ids_by_spelling

# BERT cannot read ｂａｎｋ.
_FULL_WIDTH_TO_ASCII = {ord(plain) + 0xFEE0: plain for plain in string.ascii_letters + string.digits}
# These are replaced only for a model that lacks them.
_PUNCTUATION_TO_ASCII = {"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "–": "-", "—": "-"}
_HIDING_MARK = "\uffff"  # Unicode sets it aside for a program's own use. It is taken out of every text
_UNREADABLE = re.compile(f"[\ud800-\udfff{_HIDING_MARK}]")


class PretrainedPieces:
    """The vocabulary of one of transformers' fast tokenizers."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        flagged = {token_id for token_id, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._special_ids: set[int] = flagged | set(tokenizer.all_special_ids)
        self._plain_forms = _FULL_WIDTH_TO_ASCII | {
            ord(mark): plain
            for mark, plain in _PUNCTUATION_TO_ASCII.items()
            if tokenizer.unk_token_id in tokenizer(mark, add_special_tokens=False)["input_ids"]
        }

    def tokenize(self, text: str) -> TokenizedText:
        """Split a text into pieces. `[SEP]` or `</s>` in it stays text."""
        text = _UNREADABLE.sub("\ufffd", text).translate(self._plain_forms)
        encoded = self._tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            truncation=False,
            verbose=False,
        )
        # SentencePiece's vocabularies hold the special tokens as ordinary pieces too, and so still find them.
        special = self._special_ids.intersection(encoded["input_ids"])
        if self._tokenizer.unk_token and self._tokenizer.unk_token not in text:
            special.discard(self._tokenizer.unk_token_id)
        if special:
            plain = self._without_special_tokens.encode(text, add_special_tokens=False)
            return TokenizedText.from_lists(plain.ids, plain.offsets)
        return TokenizedText.from_lists(encoded["input_ids"], encoded["offset_mapping"])

    @cached_property
    def _without_special_tokens(self) -> Any:
        """A copy of the tokenizer, with the same ids, whose special tokens are renamed so that no text spells one."""
        special = set(self._tokenizer.convert_ids_to_tokens(sorted(self._special_ids)))

        def hide(token: str) -> str:
            return _HIDING_MARK + token if token in special else token

        description = json.loads(self._tokenizer.backend_tokenizer.to_str())
        description |= {"truncation": None, "padding": None}
        for added in description["added_tokens"]:
            if added["content"] in special:
                added |= {"content": hide(added["content"]), "normalized": False}
        model = description["model"]
        if isinstance(model["vocab"], list):  # a unigram model's
            model["vocab"] = [(hide(token), score) for token, score in model["vocab"]]
        else:
            model["vocab"] = {hide(token): token_id for token, token_id in model["vocab"].items()}
        if model.get("unk_token"):
            model["unk_token"] = hide(model["unk_token"])
        if "merges" in model:
            model["merges"] = [pair for pair in model["merges"] if special.isdisjoint([*pair, "".join(pair)])]
        return tokenizers.Tokenizer.from_str(json.dumps(description))

    def ids_by_spelling(self, size: int) -> dict[str, int]:
        """Return the ids below `size` by their spellings, such as `bank` and `##ing`. Special pieces have none."""
        backend = self._tokenizer.backend_tokenizer
        ids = sorted(set(range(min(len(self._tokenizer), size))) - self._special_ids)
        # Decoding a piece after another shows whether a space comes between them.
        lead_ids = self.tokenize("a").ids[:1].tolist()
        lead_text = backend.decode(lead_ids)
        decoded = backend.decode_batch([[*lead_ids, piece_id] for piece_id in ids])
        pieces = [text.removeprefix(lead_text) for text in decoded]
        marked = [(backend.id_to_token(piece_id) or "").startswith("##") for piece_id in ids]
        return ids_by_spelling(ids, pieces, marked)
