"""One job of switching.py, for one side, as a process: JOB SIDE FILE. It prints its seconds and its result as JSON."""

import json
import sys
import time
from importlib import import_module

job, side, path = sys.argv[1:]
QUERIES = 1_000

# Importing is not timed, which favours gensim: it takes a second.
if side == "gensim":
    from gensim.models import KeyedVectors, Phrases
    from gensim.models.word2vec import LineSentence
else:
    import_module("wordvane.corpus.corpus" if job == "phrases" else "wordvane.formats.loading")
import wordvane as wv


def load():
    if side == "gensim":
        model = KeyedVectors.load_word2vec_format(path, binary=path.endswith(".bin"))
        return model, model.index_to_key
    model = wv.load(path)
    return model, model.words


began = time.perf_counter()
if job == "load":
    model, words = load()
    result = [len(words), model.vectors.shape, float(model.vectors[-1, -1])]
elif job == "neighbours":
    model, words = load()
    began = time.perf_counter()
    found = map(model.most_similar, words[:QUERIES]) if side == "gensim" else model.most_similar_each(words[:QUERIES])
    result = [[word for word, _ in hits] for hits in found]
elif side == "gensim":
    lines, settings = LineSentence(path, max_sentence_length=10**9), wv.Phrases()
    connectors = frozenset(settings.connectors)
    learnt = Phrases(lines, settings.min_count, settings.threshold, scoring="npmi", connector_words=connectors)
    result = sum(map(len, learnt.freeze()[lines]))
else:
    corpus = wv.Corpus.read(path, tokenizer="whitespace", phrases=True)
    result = sum(map(len, corpus)) if side == "lists" else len(corpus)
print(json.dumps([time.perf_counter() - began, result]))
