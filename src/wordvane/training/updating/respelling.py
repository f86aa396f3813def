"""New text, in the words of a model that exists."""

from dataclasses import replace

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.text.phrases import JOINT, Joiner
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Vocabulary, as_key

_LOOKED_AT = 10_000  # of a model's first words


class _Integers:
    def __contains__(self, word: object) -> bool:
        return isinstance(word, int)


def tokenizer_for(model: Embeddings) -> Tokenizer:
    """The model's own or, for one from another tool, the one that spells words most as it does."""
    first = [word for word in model.words[:_LOOKED_AT] if isinstance(word, str)]
    if not first:
        return model.tokenizer or Tokenizer("items")
    return model.tokenizer or Tokenizer(keep_case=sum(word != word.lower() for word in first) > len(first) / 50)


def shared_tokenizer(model: Embeddings, new: Tokenizer | None) -> Tokenizer | None:
    """For the updated model. Text that is folded otherwise would bring second spellings of its words."""
    if (old := model.tokenizer) is None or new is None:
        return old
    for name in ("kind", "keep_case", "simplify"):
        if getattr(old, name) != getattr(new, name):
            raise SettingsError(
                f"The model's tokenizer has {name}={getattr(old, name)!r}, and new text must be spelt the same way, "
                f"not with {getattr(new, name)!r}. Leave that option out."
            )
    return old if old.segment is False else replace(old, user_words=(*old.user_words, *new.user_words))


def _phrases_of(model: Embeddings, corpus: Corpus) -> Joiner | None:
    """Another tool's file does not list its phrases, but spells them as new_york. Tokens and ids stay as they are."""
    is_prose = corpus.tokenizer is not None and corpus.tokenizer.kind != "items"
    if model.tokenizer or model.data.vocabulary.phrases or not is_prose:
        return model.data.vocabulary.phrases
    split = (tuple(word.split(JOINT)) for word in model.words if isinstance(word, str) and JOINT in word)
    phrases = tuple(filter(set(corpus.words).issuperset, split))
    return Joiner((phrases,)) if phrases else None


def respelt(corpus: Corpus, model: Embeddings) -> Corpus:
    """With the model's phrases joined, and its integers for a file's digits."""
    vocabulary: Vocabulary = model.data.vocabulary
    if phrases := _phrases_of(model, corpus):
        joined = Corpus.read((phrases.join(unit, vocabulary.__contains__) for unit in corpus), tokenizer="items")
        sizes = {name: getattr(joined.summary, name) for name in ("tokens", "distinct_words", "fingerprint")}
        corpus = replace(joined, tokenizer=corpus.tokenizer, summary=replace(corpus.summary, **sizes))
    known = _Integers() if all(isinstance(word, int) for word in model.words[:_LOOKED_AT]) else vocabulary
    return replace(corpus, words=[as_key(known, word) for word in corpus.words])
