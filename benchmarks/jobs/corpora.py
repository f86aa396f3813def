"""Reading text into a Corpus, finding its phrases, and counting the words that occur together."""

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command


@made
def corpus(prose_file):
    return wv.Corpus.read(prose_file)


@kept(".counts")
def counts_file(path, prose_file):
    wv.Cooccurrence.count(prose_file).save(path)


@made
def counts(counts_file):
    return wv.Cooccurrence.load(counts_file)


def gensim_phrases(gensim, token_lists):
    settings = wv.Phrases()
    learnt = gensim.models.Phrases(
        token_lists, settings.min_count, settings.threshold, scoring="npmi", connector_words=settings.connectors
    )
    return list(learnt.freeze()[token_lists])


JOBS = [
    call(
        "Corpus.read: prose",
        lambda prose_file: wv.Corpus.read(prose_file),
        sklearn=lambda sklearn_feature_extraction_text, sentences: (
            sklearn_feature_extraction_text.CountVectorizer().fit_transform(sentences)
        ),
    ),
    call(
        "Corpus.read: a table",
        lambda table_file: wv.Corpus.read(table_file, column="text"),
        sklearn=lambda sklearn_feature_extraction_text, pandas, table_file: (
            sklearn_feature_extraction_text.CountVectorizer().fit_transform(pandas.read_csv(table_file)["text"])
        ),
    ),
    call(
        "Corpus.read: lists of tokens",
        lambda token_lists: wv.Corpus.read(token_lists),
        gensim=lambda gensim, token_lists: gensim.models.Word2Vec().scan_vocab(token_lists),
    ),
    call(
        "Corpus.read: Chinese",
        lambda novels_file: wv.Corpus.read(novels_file),
        jieba=lambda jieba, chinese_sentences: list(map(jieba.lcut, chinese_sentences)),
    ),
    call("Corpus.with_phrases", lambda corpus: corpus.with_phrases(), gensim=gensim_phrases),
    call("Corpus.__iter__", lambda corpus: list(corpus)),
    call("Corpus.vocabulary", lambda corpus: corpus.vocabulary(len(corpus.words))),
    call("Corpus.remapped_to", lambda corpus, vocabulary: corpus.remapped_to(vocabulary)),
    call("Corpus.with_ids", lambda corpus: corpus.with_ids([corpus.ids[corpus.ids != 0]], corpus.words)),
    call("Corpus.without_last", lambda corpus: corpus.without_last()),
    call("Corpus.map_shards", lambda corpus: corpus.map_shards(len)),
    call("Cooccurrence.count", lambda corpus: wv.Cooccurrence.count(corpus)),
    call(
        "Cooccurrence.save",
        lambda counts, out: counts.save(out / "saved.counts"),
        SciPy=lambda scipy_sparse, counts, out: scipy_sparse.save_npz(out / "saved", counts.matrix, compressed=False),
    ),
    call("Cooccurrence.load", lambda counts_file: wv.Cooccurrence.load(counts_file)),
    call("Cooccurrence.contexts", lambda counts: counts.contexts("nation")),
    call("Cooccurrence.index", lambda counts: counts.index("nation")),
    call("Cooccurrence.probability", lambda counts: counts.probability("great", given="nation")),
    call("Cooccurrence.ratios", lambda counts: counts.ratios("war", "peace")),
    call("Cooccurrence.row", lambda counts: counts.row("nation")),
    call("Cooccurrence.summary", lambda counts: counts.summary()),
    command("cooccur count {prose_file} -o {out}/out.counts --force"),
    command("cooccur given {counts_file} nation"),
    command("cooccur ratio {counts_file} war peace"),
]
