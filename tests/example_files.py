"""The files that the examples in docstrings may open. Each is made when an example first names it."""

from itertools import islice

import wordvane as wv

TAGGED = "Ada B-PER\nLovelace I-PER\nlived O\nin O\nLondon B-LOC\n. O\n\nParis B-LOC\nwelcomed O\nAlan B-PER\n. O\n\n"


def _corpus(path, get):
    """Every twelfth of WordNet's definitions: about a hundred thousand words of English."""
    path.write_text("\n".join(islice(wv.demo_texts(), 0, None, 12)), "utf-8")


def _train(method):
    return lambda path, get: wv.train(get("corpus.txt"), method, threads=1).save(path)


def _senses(path, get):
    settings = wv.senses.Settings(words=50, examples=2)
    wv.senses.train(get("corpus.txt"), wv.load(get("corpus.wv")), settings, threads=1).save(path)


def _transformer(path, get):
    settings = wv.contextual.Settings(dim=16, layers=2, heads=2, window=16, pieces=500, epochs=0.1)
    wv.contextual.train(get("corpus.txt"), settings, device="cpu", threads=1).save(path)


def _tagger(path, get):
    settings = wv.tagger.Settings(hidden=16, epochs=10)
    wv.tagger.train(
        get("names.conll"), get("names.conll"), wv.load(get("corpus.wv")), settings=settings, threads=1
    ).save(path)


MAKERS = {
    "corpus.txt": _corpus,
    "corpus.wv": _train(wv.SkipGram(dim=20, epochs=5)),
    "subwords.wv": _train(wv.FastText(dim=20, epochs=3)),
    "corpus.counts": lambda path, get: wv.Cooccurrence.count(get("corpus.txt")).save(path),
    "corpus.senses": _senses,
    "corpus.atoms": lambda path, get: wv.senses.learn_atoms(wv.load(get("corpus.wv")), atoms=20).save(path),
    "corpus.runs": lambda path, get: wv.stability.train(get("corpus.txt"), wv.SkipGram(dim=20, epochs=1), runs=5).save(
        path
    ),
    "corpus.wvt": _transformer,
    "names.conll": lambda path, get: path.write_text(TAGGED * 50),
    "names.tagger": _tagger,
}


def example_file(folder, name):
    """The path of that file in the folder, where it is made if it is not there."""
    path = folder / name
    if not path.exists():
        MAKERS[name](path, lambda other: example_file(folder, other))
    return path
