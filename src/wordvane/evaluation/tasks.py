"""The tasks of a comparison: how users name them, and reading their files. trials.py runs them."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_in_methods
from wordvane.errors import SettingsError
from wordvane.evaluation import trials
from wordvane.evaluation.classification import read_split
from wordvane.evaluation.named import fetch, locate, named_tasks
from wordvane.evaluation.sentence_sets import PairKind, SentencePairs, read_any_set
from wordvane.evaluation.word_sets import SimilaritySet
from wordvane.sources.labelled import Labelled
from wordvane.sources.table import Column


@hints_in_methods
@dataclass(frozen=True)
class Classification:
    """A task for `wordvane.compare`: the accuracy of a linear classifier on pooled vectors, as in `wordvane.classify`.

    Args:
        train: A CSV, TSV or JSON Lines file, lines that begin with their label, a pandas frame, or (text, label) pairs.
        test: The test data, in any of those forms. By default, a fifth of `train` is held out.
        text_column: The name or number of a table's column of texts; by default, the one with the longest texts.
        label_column: That of its column of labels; by default, the one that is named like a label, or the only other.
        name: The task's name in the results.

    Example:
        >>> words = [f"{mood}{number}" for mood in ("good", "bad") for number in range(12)]
        >>> labelled = [(word, word.rstrip("0123456789")) for word in words]
        >>> task = wv.Classification(labelled[10:14], labelled[:10] + labelled[14:], name="mood")
        >>> telling = wv.Embeddings(words, np.repeat(np.eye(2), 12, axis=0))
        >>> blind = wv.Embeddings(words, np.ones((24, 2)))
        >>> wv.compare({"telling": telling, "blind": blind}, task, seeds=1).verdict
        'By mood: telling is clearly the best.'
    """

    train: Labelled
    test: Labelled | None = None
    text_column: Column | None = None
    label_column: Column | None = None
    name: str = "classify"


@hints_in_methods
@dataclass(frozen=True)
class Tagging:
    """A task for `wordvane.compare`: the entity F1 of a tagger of named entities.

    Args:
        train: The training sentences: a CoNLL file, or anything else that `wordvane.tagger.read_tagged` takes.
        dev: The sentences that choose the best epoch, in the same form.
        test: The sentences that are scored. Those that occur in `train` are left out.
        settings: A `wordvane.tagger.Settings`. By default, the tagger goes only by the frozen vectors and capitals.
        name: The task's name in the results.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("test.conll").write_text("".join(f"Ada B-PER\\nsaw O\\n{n} O\\n\\n" for n in range(20)))
        >>> task = wv.Tagging("names.conll", "names.conll", "test.conll", wv.tagger.Settings(hidden=8, epochs=1))
        >>> result = wv.compare(["corpus.wv", "subwords.wv"], task, seeds=1)
        >>> result.tasks["ner"].metric, result.tasks["ner"].scored
        ('f1', 20)
    """

    train: Any
    dev: Any
    test: Any
    settings: Any = None
    name: str = "ner"


Task = PathLike | Classification | Tagging


class LoadedTask(NamedTuple):
    """A task whose files have been read."""

    name: str
    needs_training: bool  # of a classifier or a tagger, once for each model and seed
    run: Callable[[trials.TrialSettings], trials.Trial]
    has_sentence_pairs: bool = False


def load_tasks(
    task: Task, *, text_column: Column | None, label_column: Column | None, encoding: str | None, pairs: PairKind | None
) -> list[LoadedTask]:
    """Read a task's files, so that a bad one is found before any work. A language stands for several sets.

    The columns are those of a classification task that names none of its own.
    """
    if isinstance(task, str):
        task = _parse_task(task)
    if isinstance(task, Classification):
        split = read_split(
            task.train,
            task.test,
            text_column=task.text_column or text_column,
            label_column=task.label_column or label_column,
            encoding=encoding,
        )
        return [LoadedTask(task.name, needs_training=True, run=partial(trials.run_classification, split))]
    if isinstance(task, Tagging):
        return [_load_tagging(task, encoding)]
    if isinstance(task, str | os.PathLike):
        return [_load_set(name, path, encoding, pairs) for name, path in locate(task).items()]
    raise SettingsError(f"A task is a name, a file, a Classification or a Tagging, not {task!r:.60}.")


def _parse_task(text: str) -> Task:
    """Return the task that a name such as `sst2`, `classify:TRAIN[,TEST]` or `ner:TRAIN,DEV,TEST` stands for.

    Any other text names a set of pairs or of analogies, and is returned as it is.
    """
    files: list[Any]
    if text.lower() in named_tasks():
        name = text.lower()
        kind, entries = named_tasks()[name]
        files = [fetch(entry) for entry in entries]
    elif match := re.fullmatch("(classify|ner):(.+)", text):
        name = text
        kind = match[1]
        files = match[2].split(",")
    else:
        return text

    if kind == "ner" and len(files) == 3:
        return Tagging(train=files[0], dev=files[1], test=files[2], name=name)
    if kind == "classify" and len(files) == 2:
        return Classification(train=files[0], test=files[1], name=name)
    if kind == "classify" and len(files) == 1:
        return Classification(train=files[0], name=name)
    raise SettingsError(
        f"Cannot use the task {text!r}. Write classify:TRAIN, classify:TRAIN,TEST or ner:TRAIN,DEV,TEST."
    )


def _load_tagging(task: Tagging, encoding: str | None) -> LoadedTask:
    """Read the three splits of a tagging task. Dev and test are read with the types of entity that training has."""
    from wordvane import tagger

    train = tagger.read_tagged(task.train, encoding=encoding)
    types = sorted({span.type for sentence in train for span in sentence.spans})
    dev = tagger.read_tagged(task.dev, encoding=encoding, types=types)
    test = tagger.read_tagged(task.test, encoding=encoding, types=types)
    settings = task.settings or tagger.Settings.probe()
    return LoadedTask(task.name, needs_training=True, run=partial(trials.run_tagging, (train, dev, test), settings))


def _load_set(name: str, path: PathLike, encoding: str | None, pairs: PairKind | None) -> LoadedTask:
    """Read a set of pairs or of analogies."""
    items = read_any_set(name, path, encoding, pairs)
    if isinstance(items, SentencePairs):
        return LoadedTask(name, needs_training=False, run=partial(trials.run_sentences, items), has_sentence_pairs=True)
    if isinstance(items, SimilaritySet):
        return LoadedTask(name, needs_training=False, run=partial(trials.run_similarity, items))
    return LoadedTask(name, needs_training=False, run=partial(trials.run_analogies, items))
