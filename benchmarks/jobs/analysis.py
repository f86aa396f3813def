"""Axes, groups, maps, alignment, example sentences, and the explorer's start."""

from urllib.request import urlopen

import numpy as np
from common import exploring

import wordvane as wv
from jobs.inputs import kept, made, modules
from jobs.job import call, command

modules("scipy.linalg", "scipy.stats", "sklearn.manifold")


@made
def axis(model, words):
    return wv.Axis(model, words[:5], words[5:10])


@made
def source(model):
    """A quarter of the synthetic model."""
    return model.shrink(words=len(model) // 4)


@kept(".wv")
def source_file(path, source):
    source.save(path)


@kept(".wv")
def target_file(path, source):
    """The same words, with their vectors mirrored and moved a little."""
    noise = np.random.default_rng(1).standard_normal(source.vectors.shape, np.float32)
    wv.Embeddings(source.words, source.vectors[:, ::-1] + noise / 2).save(path)


@made
def target(target_file):
    return wv.load(target_file)


@made
def alignment(source, target):
    return wv.align(source, target)


def scipy_weat(scipy_stats, axis, model, words):
    """The permutation test alone, with as many splits as `weat` draws."""
    sets = [model[words[10:35]] @ axis.direction, model[words[35:60]] @ axis.direction]
    return scipy_stats.permutation_test(sets, lambda x, _y, axis: x.sum(axis), n_resamples=100_000, batch=10_000)


def numpy_procrustes(source, target):
    left, _, right = np.linalg.svd(source.vectors.T @ target[source.words])
    return source.vectors @ (left @ right)


def open_explorer(model_file):
    with exploring(model_file) as address, urlopen(address) as page:
        return page.read()


JOBS = [
    call("Axis", lambda model, words: wv.Axis(model, words[:5], words[5:10])),
    call("Axis.extremes", lambda axis: axis.extremes()),
    call("Axis.place", lambda axis, batch: axis.place(batch)),
    call("Axis.weat", lambda axis, words: axis.weat(words[10:35], words[35:60]), SciPy=scipy_weat),
    call(
        "group_words: 10 groups",
        lambda model, batch: wv.group_words(model, batch, groups=10),
        sklearn=lambda sklearn_cluster, model, batch: sklearn_cluster.KMeans(10, n_init=10).fit(model[batch]),
    ),
    call("group_words: choosing how many", lambda model, batch: wv.group_words(model, batch)),
    call(
        "map_words: PCA",
        lambda model, batch: wv.map_words(model, batch),
        sklearn=lambda sklearn_decomposition, model, batch: sklearn_decomposition.PCA(2).fit_transform(model[batch]),
    ),
    call(
        "map_words: t-SNE",
        lambda model, batch: wv.map_words(model, batch[:300], method="tsne"),
        sklearn=lambda sklearn_manifold, model, batch: sklearn_manifold.TSNE(
            perplexity=min(30, (len(batch) - 1) / 3)
        ).fit_transform(model[batch[:300]]),
    ),
    call("map_analogy", lambda model, words: wv.map_analogy(model, *words[:3])),
    call("map_pairs", lambda model, pairs: wv.map_pairs(model, pairs[:10])),
    call("ngram_parts", lambda subword_model: wv.ngram_parts(subword_model, "governmennt")),
    call(
        "find_examples",
        lambda trained, trained_words, prose_file: wv.find_examples(trained, trained_words[:30], prose_file),
    ),
    call(
        "find_examples: Chinese",
        lambda chinese_model, novels_file: wv.find_examples(chinese_model, chinese_model.words[::100], novels_file),
    ),
    call(
        "align: and turning all vectors",
        lambda source, target: wv.align(source, target).source,
        NumPy=numpy_procrustes,
        SciPy=lambda scipy_linalg, source, target: (
            source.vectors @ scipy_linalg.orthogonal_procrustes(source.vectors, target[source.words])[0]
        ),
    ),
    call("Alignment.changes", lambda alignment: alignment.changes()),
    call("Alignment.translate", lambda alignment, source: alignment.translate(source.words[7])),
    call(
        "Alignment.translate_each", lambda alignment, source, size: alignment.translate_each(source.words[: size.batch])
    ),
    command("axis {model_file} --left {word} --right {second_word}"),
    command(
        "groups {model_file} --list {batch_file} --groups 10",
        sklearn="from gensim.models import KeyedVectors; from sklearn.cluster import KMeans; "
        "keyed = KeyedVectors.load('{gensim_file}', mmap='r'); "
        "print(KMeans(10, n_init=10).fit_predict(keyed[open('{batch_file}').read().split()]))",
    ),
    command("align {source_file} {target_file}"),
    call("wordvane explore: until its page is served", open_explorer),
]
