"""A small file of every kind that wordvane saves, and the answers that each gives.

To keep what a release writes, run this with that release on the path:

    python tests/stored_files.py tests/stored/COMMIT
"""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np

import wordvane as wv

STORED = Path(__file__).parent / "stored"
TOPICS = (["river", "water", "reed", "mud", "河水"], ["loan", "money", "rate", "debt", "贷款"])
TAGGED = [
    (["Ada", "saw", "the", "river", "in", "Oslo"], ["B-PER", "O", "O", "O", "O", "B-LOC"]),
    (["in", "Lima", "Tom", "got", "money"], ["O", "B-LOC", "B-PER", "O", "O"]),
]
TRANSFORMER = {"dim": 8, "layers": 1, "heads": 2, "window": 8, "pieces": 40, "batch": 16, "epochs": 1}


def lines():
    """Lines of one topic or the other, with `bank` among both."""
    random = np.random.default_rng(0)
    return [
        " ".join([*random.choice(topic, 4), "bank", *random.choice(topic, 4), "new", "york"]) for topic in TOPICS * 150
    ]


class InterruptError(Exception):
    pass


def interrupted_run(checkpoint):
    """Train until there is a checkpoint."""

    def stop(progress):
        if progress.stage == "training" and progress.tokens:
            raise InterruptError

    method = wv.SkipGram(dim=4, epochs=30)
    with contextlib.suppress(InterruptError):
        wv.train(lines(), method, threads=1, checkpoint=checkpoint, checkpoint_every=0, progress=stop)


def write_all(folder):
    """Write every kind that the wordvane on the path has."""
    corpus = wv.Corpus.read(lines())
    methods = {
        "skipgram": wv.SkipGram(dim=4, epochs=10),
        "cbow-tree": wv.CBOW(dim=4, epochs=10, loss="hierarchical"),
        "fasttext": wv.FastText(dim=4, epochs=10, min_n=2, max_n=3),
        "glove": wv.GloVe(dim=4),
        "svd": wv.SVD(dim=4),
        "lsa": wv.SVD(dim=4, contexts="documents"),
    }
    models = {name: wv.train(corpus, method, threads=1) for name, method in methods.items()}
    skipgram = models["skipgram"]
    models["given"] = wv.Embeddings(skipgram.words, skipgram.vectors)
    if hasattr(wv, "Phrases"):
        models["phrases"] = wv.train(wv.Corpus.read(lines(), phrases=True), methods["skipgram"], threads=1)
        models["int8"] = models["fasttext"].shrink(precision="int8")
        models["float16"] = skipgram.shrink(precision="float16")
        from wordvane.gensim.models import Word2Vec

        models["gensim"] = Word2Vec(list(corpus), vector_size=4, workers=1).to_embeddings()
    if hasattr(wv, "update"):
        models["updated"] = wv.update(skipgram, ["the ferry left the river bank"] * 20).model
    for name, model in models.items():
        model.save(folder / f"{name}.wv")
    wv.Cooccurrence.count(corpus).save(folder / "text.counts")
    if not hasattr(wv, "update"):
        return

    settings = wv.tagger.Settings(window=1, hidden=3, epochs=30, patience=30, lr=0.05)
    wv.tagger.train(TAGGED * 30, TAGGED, skipgram, settings, threads=1).save(folder / "names.tagger")
    wv.senses.train(corpus, skipgram, wv.senses.Settings(examples=1), threads=1).save(folder / "text.senses")
    wv.senses.learn_atoms(skipgram, atoms=3, per_word=2).save(folder / "text.atoms")
    wv.stability.train(corpus, methods["skipgram"], runs=3, threads=1).save(folder / "text.runs")
    settings = wv.contextual.Settings(**TRANSFORMER)
    checkpoint = folder / "transformer.checkpoint"
    transformer = wv.contextual.train(corpus, settings, checkpoint=checkpoint, device="cpu", threads=1)
    transformer.save(folder / "text.transformer")
    interrupted_run(folder / "skipgram.checkpoint")


def load(path, **options):
    """Open any of those files but a checkpoint, by its ending."""
    loaders = {
        ".wv": lambda: wv.load,
        ".counts": lambda: wv.Cooccurrence.load,
        ".tagger": lambda: wv.tagger.load,
        ".senses": lambda: wv.senses.load,
        ".atoms": lambda: wv.senses.load,
        ".runs": lambda: wv.stability.load,
        ".transformer": lambda: wv.contextual.load,
    }
    return loaders[path.suffix]()(path, **options)


def _model_answers(model):
    results = {"words": model.words, "vectors": model.vectors, "counts": model.counts}
    results["neighbours"] = model.most_similar("river", 3)
    results["text"] = model.embed(["River money in New York"])
    with contextlib.suppress(wv.UnknownWordError):
        results["unseen"] = model["rivers"]
    with contextlib.suppress(wv.SettingsError):
        results["outputs"] = model.output_vectors
    with contextlib.suppress(wv.SettingsError):
        results["predicted"] = model.predict_context("river", 3)
    if model.training:
        results["losses"] = model.training.losses
    return results


def _sense_answers(senses):
    return {
        "senses": [vars(sense) for sense in senses.senses("bank", 3)],
        "chances": senses.chances("bank", "mud on the river bank"),
        "vector": senses.vector_in_context("bank", "a bank loan"),
        "summary": senses.summary(),
    }


def answers(path, **options):
    """What the file gives, as the values of JSON."""
    loaded = load(path, **options)
    match path.suffix:
        case ".wv":
            results = _model_answers(loaded)
        case ".counts":
            results = {"words": loaded.words, "matrix": loaded.matrix.toarray(), "contexts": loaded.contexts("river")}
        case ".tagger":
            results = {"entities": loaded.predict("Ada saw money in Lima"), "history": loaded.history}
        case ".senses" | ".atoms":
            results = _sense_answers(loaded)
        case ".runs":
            results = {"vectors": [model.vectors for model in loaded.models], "counts": loaded.models[0].counts}
            results["similarity"] = loaded.similarity("river", "water").mean
        case ".transformer":
            results = {"vector": loaded.vector_in_context("bank", "a bank loan"), "summary": loaded.summary()}
    return json.loads(json.dumps(results, default=lambda array: array.tolist()))


def models_in(folder):
    return sorted(path for path in folder.iterdir() if path.suffix not in (".checkpoint", ".json"))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    write_all(folder)
    exact = json.dumps({path.name: answers(path) for path in models_in(folder)})
    rounded = json.loads(exact, parse_float=lambda number: float(f"{float(number):.6g}"))
    (folder / "answers.json").write_text(json.dumps(rounded) + "\n")
