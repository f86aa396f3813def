"""Reading new text so that its words are spelt as those of an existing model are."""

from dataclasses import replace

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.phrases import join_known_phrases
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.text.phrases import PHRASE_DELIMITER, PhraseJoiner
from wordvane.text.tokenizer import Tokenizer, as_tokenizer
from wordvane.text.unspaced import UNSPACED_LANGUAGES
from wordvane.text.vocabulary import as_key

_SAMPLE_WORDS = 10_000  # of a model's first words, from which its spelling is judged
_WORDS_PER_CAPITALIZED = 50  # if more than one word in so many has a capital, the model keeps case


class _AllIntegers:
    """Stands in for a vocabulary that has every integer, so that all digits are read as ids, even a new item's."""

    def __contains__(self, word: object) -> bool:
        return isinstance(word, int)


def tokenizer_for(model: Embeddings, named: Tokenizer | str | None = None) -> Tokenizer:
    """The tokenizer with which to read new text for a model.

    It is the model's own or, for a model from another tool, the one that spells words most as it does. One that the
    user has `named` takes its place, but follows the model's rules, with all that the model has learnt or been given.
    """
    own = model.tokenizer
    if own is None:
        return _guess_tokenizer(model) if named is None else as_tokenizer(named)
    if own.is_for_prose and own.learnt_words is None:
        own = replace(own, learnt_words=())  # so that it does not learn from the new text
    if named is None:
        return own
    named = as_tokenizer(named)
    if named.kind != own.kind:
        return named  # which `shared_tokenizer` refuses
    # Whether Japanese or Thai is segmented is decided once, where Chinese is judged in each text.
    segment = own.segment if named.segment is None and own.language in UNSPACED_LANGUAGES else named.segment
    inherited_words = () if named.segment is False else own.user_words
    return replace(
        named,
        segment=segment,
        user_words=(*inherited_words, *named.user_words),
        stop_words=named.stop_words or own.stop_words,
        aliases=named.aliases or own.aliases,
        learnt_words=own.learnt_words,
        language=named.language or own.language,
        rules=own.rules,
    )


def _guess_tokenizer(model: Embeddings) -> Tokenizer:
    """The tokenizer that spells words most as a model from another tool does."""
    words = [word for word in model.words[:_SAMPLE_WORDS] if isinstance(word, str)]
    if not words:
        return Tokenizer("items")
    capitalized = sum(word != word.lower() for word in words)
    return Tokenizer(
        "characters" if model.data.vocabulary.is_of_characters else "words",
        keep_case=capitalized > len(words) / _WORDS_PER_CAPITALIZED,
        learn_words=False,  # the model has no tokenizer to keep them in
    )


def shared_tokenizer(model: Embeddings, new: Tokenizer | None) -> Tokenizer | None:
    """The tokenizer of the updated model: the old one, with the user's words of the one that read the new text.

    It raises `SettingsError` if the two split or fold words differently, which would give a word two spellings.
    """
    old = model.tokenizer
    if old is None or new is None:
        return old
    for name in ("kind", "keep_case", "simplify"):
        if getattr(old, name) != getattr(new, name):
            raise SettingsError(
                f"The model's tokenizer has {name}={getattr(old, name)!r}, and new text must be spelt the same way, "
                f"not with {getattr(new, name)!r}. Leave that option out."
            )
    differences = {
        "`language`": (old.language or "other") != (new.language or "other"),
        "`stop_words`": old.stop_words != new.stop_words,
        "`aliases`": dict(old.aliases) != dict(new.aliases),
    }
    for name, differs in differences.items():
        if differs:
            raise SettingsError(
                f"The new text's tokenizer and the model's differ in {name}, but words must be spelt the same way. "
                "Read the text with the model's own tokenizer, which is the default."
            )
    if old.segment is False:  # it has no use for a user's words
        return old
    return replace(old, user_words=(*old.user_words, *new.user_words))


def respell(corpus: Corpus, model: Embeddings) -> Corpus:
    """The corpus with the model's phrases joined, and with integers for a file's digits where the model has them."""
    vocabulary = model.data.vocabulary
    if phrases := _phrases_of(model, corpus):
        ids, words = join_known_phrases(
            corpus.ids, corpus.words, breaks=corpus.breaks, joiner=phrases, is_known=vocabulary.__contains__
        )
        corpus = corpus.with_ids(ids, words, same_documents=True)

    has_integer_keys = all(isinstance(word, int) for word in model.words[:_SAMPLE_WORDS])
    keys = _AllIntegers() if has_integer_keys else vocabulary
    return replace(corpus, words=[as_key(keys, word) for word in corpus.words])


def _phrases_of(model: Embeddings, corpus: Corpus) -> PhraseJoiner | None:
    """The phrases to join in the corpus, if there are any.

    Another tool's file does not list its phrases, but spells them as new_york. Those are joined only in prose: lists
    of tokens and of items stay as they are.
    """
    own_phrases = model.data.vocabulary.phrases
    is_prose = corpus.tokenizer is not None and corpus.tokenizer.kind != "items"
    if model.tokenizer or own_phrases or not is_prose:
        return own_phrases
    corpus_words = set(corpus.words)
    candidates = (
        tuple(word.split(PHRASE_DELIMITER))
        for word in model.words
        if isinstance(word, str) and PHRASE_DELIMITER in word
    )
    phrases = tuple(words for words in candidates if corpus_words.issuperset(words))
    return PhraseJoiner((phrases,)) if phrases else None
