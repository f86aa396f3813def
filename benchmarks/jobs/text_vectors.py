"""Vectors of texts, and the adapters for scikit-learn and PyTorch. A loop makes 1,000 calls.

A model remembers how it split the runs of characters that it has met. So a job of first sight also loads the model.
"""

import numpy as np

import wordvane as wv
from jobs.inputs import kept, made, modules
from jobs.job import call, command

WORDPIECE = "google-bert/bert-base-uncased"  # the tokenizer of the static model, from Hugging Face

modules("model2vec", "tokenizers")


@kept("")
def static_folder(path, model2vec, tokenizers, dim):
    """A static model with a real tokenizer. Its vectors are random, which does not change the time."""
    tokenizer = tokenizers.Tokenizer.from_pretrained(WORDPIECE)
    table = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), dim), np.float32)
    model2vec.StaticModel(table, tokenizer, normalize=True).save_pretrained(path)


@made
def static_model(static_folder):
    return wv.load(static_folder)


@made
def peer_static(model2vec, static_folder):
    return model2vec.StaticModel.from_pretrained(static_folder)


@made
def vectorizer(trained):
    return wv.TextVectorizer(trained).fit([])


def sklearn_weighted_sums(sklearn_feature_extraction_text, trained, sentences):
    weights = sklearn_feature_extraction_text.TfidfVectorizer(vocabulary=trained.words, dtype=np.float32)
    return weights.fit_transform(sentences) @ trained.vectors


JOBS = [
    call(
        "Embeddings.embed: clean words",
        lambda subword_model, clean_lines: subword_model.embed(clean_lines),
        fastText=lambda fasttext_model, clean_lines: list(map(fasttext_model.get_sentence_vector, clean_lines)),
    ),
    call(
        "Embeddings.embed: clean words, loop",
        lambda subword_model, clean_lines: list(map(subword_model.embed, clean_lines[:1000])),
        fastText=lambda fasttext_model, clean_lines: list(map(fasttext_model.get_sentence_vector, clean_lines[:1000])),
    ),
    call(
        "Embeddings.embed: prose",
        lambda trained, sentences: trained.embed(sentences),
        model2vec=lambda peer_static, sentences: peer_static.encode(sentences),
    ),
    call(
        "Embeddings.embed: prose, first sight",
        lambda trained_file, sentences: wv.load(trained_file).embed(sentences),
        model2vec=lambda peer_static, sentences: peer_static.encode(sentences),
    ),
    call(
        "Embeddings.embed: prose, loop",
        lambda trained, some_sentences: list(map(trained.embed, some_sentences)),
        model2vec=lambda peer_static, some_sentences: list(map(peer_static.encode, some_sentences)),
    ),
    call(
        "Embeddings.embed: by frequency",
        lambda trained, sentences: trained.embed(sentences, pooling="frequency"),
        sklearn=sklearn_weighted_sums,
    ),
    call("Embeddings.embed: a table", lambda trained, table_file: trained.embed(table_file, column="text")),
    call(
        "Embeddings.embed: a static model",
        lambda static_model, sentences: static_model.embed(sentences),
        model2vec=lambda peer_static, sentences: peer_static.encode(sentences),
    ),
    call(
        "Embeddings.embed: a static model, loop",
        lambda static_model, some_sentences: list(map(static_model.embed, some_sentences)),
        model2vec=lambda peer_static, some_sentences: list(map(peer_static.encode, some_sentences)),
    ),
    call(
        "Embeddings.embed: a static model, Chinese",
        lambda static_model, chinese_sentences: static_model.embed(chinese_sentences),
        model2vec=lambda peer_static, chinese_sentences: peer_static.encode(chinese_sentences),
    ),
    call(
        "load: a static model, and a text",
        lambda static_folder, sentence: wv.load(static_folder).embed(sentence),
        model2vec=lambda model2vec, static_folder, sentence: model2vec.StaticModel.from_pretrained(
            static_folder
        ).encode(sentence),
    ),
    command(
        "embed {static_folder} {prose_file} -o {out}/ours.npy --force",
        "a static model",
        model2vec="import model2vec, numpy; model = model2vec.StaticModel.from_pretrained('{static_folder}'); "
        "numpy.save('{out}/theirs.npy', model.encode(open('{prose_file}').readlines()))",
    ),
    command(
        "embed {bin_file} {clean_file} -o {out}/ours.npy --force",
        "fastText's file",
        fastText="import fasttext, numpy; model = fasttext.load_model('{bin_file}'); "
        "numpy.save('{out}/theirs.npy', [model.get_sentence_vector(line[:-1]) for line in open('{clean_file}')])",
    ),
    command("embed {trained_file} {table_file} --column text -o {out}/ours.parquet --force", "a table"),
    call(
        "Embeddings.embed: Chinese, first sight",
        lambda chinese_file, chinese_sentences: wv.load(chinese_file).embed(chinese_sentences),
        jieba=lambda jieba, chinese_sentences: list(map(jieba.lcut, chinese_sentences)),  # a peer's first step alone
    ),
    call("TextVectorizer, TextVectorizer.fit", lambda trained, sentences: wv.TextVectorizer(trained).fit(sentences)),
    call("TextVectorizer.transform", lambda vectorizer, sentences: vectorizer.transform(sentences)),
    call(
        "TextVectorizer.fit_transform: by frequency",
        lambda trained, sentences: wv.TextVectorizer(trained, weighting="frequency").fit_transform(sentences),
        sklearn=sklearn_weighted_sums,
    ),
    call("TextVectorizer.get_feature_names_out", lambda vectorizer: vectorizer.get_feature_names_out()),
    call(
        "to_torch",
        lambda model: wv.to_torch(model),
        PyTorch=lambda torch, model: torch.nn.Embedding.from_pretrained(torch.tensor(model.vectors)),
    ),
]
