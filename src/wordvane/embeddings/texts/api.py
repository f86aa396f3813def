"""From the arguments of `Embeddings.embed` to its result."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from wordvane._io import storage
from wordvane._util.compiling import expecting_more_jobs
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_choice
from wordvane.embeddings.lookup import Lookup, as_floats
from wordvane.embeddings.search import Floats
from wordvane.embeddings.texts import TextPooling, rules
from wordvane.embeddings.texts.batches import Texts, as_texts, warn_of_texts_as_tokens
from wordvane.embeddings.texts.embedder import MIN_COMPILED_SIZE, Embedder, TextVectors
from wordvane.embeddings.texts.interface import AnyEmbedder
from wordvane.embeddings.texts.streaming import bytes_of_files, check_reading_options, needs_reader, text_batches
from wordvane.errors import SettingsError
from wordvane.progress import Progress, ProgressOption, reporter
from wordvane.text.prose_splitter import ProseSplitter
from wordvane.text.splitter import FastTextSplitter, Splitter
from wordvane.text.tokenizer import Tokenizer

# A notebook or a pipeline that embeds a large list goes on to embed more, so it is given the kernels early.
_EXPECTED_CALLS = 30
_GROWTH = 1.25  # of the result of a stream, each time that it is full


class _Kept(NamedTuple):
    """An embedder, and the arguments that it was made for."""

    embedder: AnyEmbedder
    tokenizer: Tokenizer | None
    weights: Floats | None


# For each model, and each pooling with or without a tokenizer or weights, the embedder that was used last. They are
# not attributes of the model, so that it pickles and copies without them.
_kept: weakref.WeakKeyDictionary[Lookup, dict[Any, _Kept]] = weakref.WeakKeyDictionary()


def embed(
    model: Lookup,
    texts: Any,
    pooling: TextPooling | None,
    normalize: bool,
    return_coverage: bool,
    tokenizer: Tokenizer | None,
    weights: ArrayLike | None,
    threads: int | None,
    progress: ProgressOption,
    reading_options: dict[str, Any],
) -> Floats | tuple[Floats, Any]:
    """Do what `Embeddings.embed` describes."""
    embedder = embedder_for(model, pooling, tokenizer, weights)
    return embed_with(embedder, texts, normalize, return_coverage, threads, progress, reading_options)


def embed_with(
    embedder: AnyEmbedder,
    texts: Any,
    normalize: bool,
    return_coverage: bool,
    threads: int | None,
    progress: ProgressOption,
    reading_options: dict[str, Any],
) -> Floats | tuple[Floats, Any]:
    """Do what `Embeddings.embed` describes, once the embedder is chosen."""
    if reading_options:
        check_reading_options(reading_options)
    if threads is not None:
        usable_threads(threads)  # it is checked even if a small job uses none
    is_one_text = isinstance(texts, str) and not reading_options
    if is_one_text and len(texts) < MIN_COMPILED_SIZE and progress is None:
        vector, share = embedder.embed_short(texts, normalize)
        return (vector, share) if return_coverage else vector

    source = [texts] if is_one_text else texts
    vectors, coverage = _embed_all(embedder, source, reading_options, normalize, threads, progress)
    if is_one_text:
        return (vectors[0], float(coverage[0])) if return_coverage else vectors[0]
    return (vectors, coverage) if return_coverage else vectors


def embedder_for(
    model: Lookup, pooling: TextPooling | None, tokenizer: Tokenizer | None, weights: ArrayLike | None
) -> AnyEmbedder:
    """Check the arguments, and return the embedder that follows them."""
    if pooling is not None:
        require_choice("`pooling`", pooling, (*get_args(TextPooling), None))
    word_weights = None if weights is None else _check_weights(model, weights, pooling)
    embedders = _kept.get(model) or _kept.setdefault(model, {})
    key = (pooling, tokenizer is None, weights is None)
    kept = embedders.get(key)
    if (
        kept is None
        or not (kept.tokenizer is tokenizer or kept.tokenizer == tokenizer)
        or not (word_weights is None or np.array_equal(word_weights, kept.weights))  # type: ignore[arg-type]
    ):
        kept = _Kept(_new_embedder(model, pooling, tokenizer, word_weights), tokenizer, word_weights)
        embedders[key] = kept
    return kept.embedder


def _new_embedder(
    model: Lookup, pooling: TextPooling | None, tokenizer: Tokenizer | None, weights: Floats | None
) -> AnyEmbedder:
    vocabulary = model.data.vocabulary
    if vocabulary.pieces is not None:
        from wordvane.embeddings.static.embedder import StaticEmbedder
        from wordvane.text.pieces.vocabulary import PieceVocabulary

        assert isinstance(vocabulary, PieceVocabulary)
        return StaticEmbedder(vocabulary, model.vectors, pooling, tokenizer, weights)
    rule = _rule_for(weakref.proxy(model), pooling, weights)  # or the model would never be freed
    is_mapped = storage.is_mapped(model.data.tables.inputs)
    return Embedder(_splitter_for(model, pooling, tokenizer, weights), rule, is_mapped=is_mapped)


def _check_weights(model: Lookup, weights: ArrayLike, pooling: TextPooling | None) -> Floats:
    if pooling == "frequency":
        raise SettingsError("`pooling='frequency'` has weights of its own, so leave out that or `weights`.")
    word_weights = as_floats(weights)
    if word_weights.shape != (len(model),) or word_weights.min() < 0:
        raise SettingsError(f"weights must be {len(model):,} numbers of at least 0, one for each word.")
    return word_weights


def _rule_for(model: Lookup, pooling: TextPooling | None, weights: Floats | None) -> rules.Rule:
    if weights is not None:
        return rules.WeightedRule(model, weights)
    rule_types = {
        "mean": rules.Rule,
        "unit": rules.UnitRule,
        "rows": rules.ClassifierRule,
        "frequency": rules.FrequencyWeightedRule,
    }
    return rule_types[pooling or model.data.tables.pooling](model)


def _splitter_for(
    model: Lookup, pooling: TextPooling | None, tokenizer: Tokenizer | None, weights: Floats | None
) -> Splitter:
    """Return the model's splitter. fastText's files are split as by fastText, unless another pooling is asked for."""
    vocabulary = model.data.vocabulary
    if model.data.tables.pooling != "mean" and not tokenizer and not vocabulary.tokenizer:
        if pooling:
            return ProseSplitter(vocabulary._rows)
        if weights is None:
            return FastTextSplitter(vocabulary._rows)
    return vocabulary._splitter(tokenizer)


def _embed_all(
    embedder: AnyEmbedder,
    source: Any,
    reading_options: dict[str, Any],
    normalize: bool,
    threads: int | None,
    progress: ProgressOption,
) -> TextVectors:
    """Return the vectors of a list, an array or a stream of texts."""
    texts = None if reading_options else _in_memory(source)
    total = None if texts is None else len(texts)

    tell = reporter(progress)

    def report(done: int) -> None:
        if progress:
            tell(Progress("embedding", done, total, unit="texts"))

    if texts is None:
        batches = text_batches(source, reading_options, are_ids=embedder.takes_ids)
        parts = embed_batches(embedder, batches, normalize, threads, bytes_of_files(source))
        result = _collect(parts, embedder.dim, report)
    else:
        with expecting_more_jobs(_EXPECTED_CALLS):
            result = embedder.embed(texts, normalize=normalize, threads=threads, report=report)
        warn_of_texts_as_tokens(texts, result.coverage)
    report(len(result.vectors))
    return result


def _in_memory(source: Any) -> Texts | None:
    """Return the texts of a list, a tuple or an array, or None for any other source."""
    if isinstance(source, np.ndarray) and source.ndim:
        return source if source.ndim == 2 and source.dtype.kind in "iu" else as_texts(source.tolist())
    if not isinstance(source, list | tuple):
        return None
    may_be_files = len(source) > 0 and not isinstance(source[0], str | list | tuple)
    if may_be_files and needs_reader(source):
        return None
    return as_texts(source if type(source) is list else list(source))


def embed_batches(
    embedder: AnyEmbedder, batches: Iterator[list[Any]], normalize: bool, threads: int | None, file_bytes: int = 0
) -> Iterator[TextVectors]:
    """Yield the vectors of each batch. This thread reads the next ones while others embed.

    The `file_bytes` that the texts are read from tell at once whether the kernels are worth loading.
    """

    def with_positions() -> Iterator[tuple[int, list[Any]]]:
        position = 0
        for batch in batches:
            yield position, batch
            position += len(batch)

    def embed(job: tuple[int, list[Any]], job_threads: int | None = 1) -> TextVectors:
        position, batch = job
        texts = as_texts(batch)
        result = embedder.embed(texts, normalize=normalize, threads=job_threads, first_position=position)
        if position == 0:
            warn_of_texts_as_tokens(texts, result.coverage)
        return result

    jobs = with_positions()
    for job in jobs:  # on this thread, where Ctrl-C reaches, until the kernels are loaded
        batch_bytes = _bytes_of_texts(job[1]) if file_bytes else 1
        file_bytes = max(0, file_bytes - batch_bytes)
        with expecting_more_jobs(file_bytes / batch_bytes):
            result = embed(job, threads)
        yield result
        if embedder.is_compiled and threads != 1:
            break
    else:
        return

    from wordvane._util.parallel import in_order

    with closing(in_order(jobs, embed, usable_threads(threads))) as results:
        for _, result in results:
            yield result


def _bytes_of_texts(texts: list[Any]) -> int:
    """Return about how many bytes of a file some texts took, which is at least 1."""
    return len("\n".join(map(str, texts)).encode(errors="replace")) + 1


def _collect(parts: Iterator[TextVectors], dim: int, report: Callable[[int], object]) -> TextVectors:
    """Return the parts as one result. It grows in place, so there is never a second copy of it."""
    vectors = np.empty((0, dim), np.float32)
    coverages = [np.empty(0, np.float32)]
    done = 0
    for part in parts:
        stop = done + len(part.vectors)
        if stop > len(vectors):
            vectors.resize((int(_GROWTH * stop), dim), refcheck=False)
        vectors[done:stop] = part.vectors
        coverages.append(part.coverage)
        done = stop
        report(done)
    vectors.resize((done, dim), refcheck=False)
    return TextVectors(vectors, np.concatenate(coverages))
