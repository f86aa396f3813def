"""Tokenizing, and reading lists of words. A loop makes 1,000 calls."""

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call
from jobs.shared import CALLS, draw, write_lines


@made
def tokenizer():
    return wv.Tokenizer()


@made
def some_chinese(chinese_sentences):
    return draw(chinese_sentences, CALLS, seed=1)


@made
def whole_speech(speeches):
    return speeches[-1]["text"]


@kept(".txt")
def word_file(path, model):
    write_lines(path, model.words[: len(model) // 4])


@kept(".csv")
def alias_file(path, model):
    count = len(model) // 8
    write_lines(path, ["alias,word", *map(",".join, zip(model.words[:count], model.words[-count:], strict=True))])


JOBS = [
    call("Tokenizer", lambda batch: wv.Tokenizer(stop_words=batch)("The state of our union is strong.")),
    call(
        "Tokenizer.__call__: English, loop",
        lambda tokenizer, some_sentences: list(map(tokenizer, some_sentences)),
        gensim=lambda gensim, some_sentences: list(map(gensim.utils.simple_preprocess, some_sentences)),
    ),
    call(
        "Tokenizer.__call__: English, a speech",
        lambda tokenizer, whole_speech: tokenizer(whole_speech),
        gensim=lambda gensim, whole_speech: gensim.utils.simple_preprocess(whole_speech),
    ),
    call(
        "Tokenizer.__call__: Chinese, loop",
        lambda tokenizer, some_chinese: list(map(tokenizer, some_chinese)),
        jieba=lambda jieba, some_chinese: list(map(jieba.lcut, some_chinese)),
    ),
    call(
        "Tokenizer.spans: English, loop", lambda tokenizer, some_sentences: list(map(tokenizer.spans, some_sentences))
    ),
    call(
        "Tokenizer.spans: Chinese, loop",
        lambda tokenizer, some_chinese: list(map(tokenizer.spans, some_chinese)),
        jieba=lambda jieba, some_chinese: [list(jieba.tokenize(text)) for text in some_chinese],
    ),
    call("Tokenizer.fold: loop", lambda tokenizer, some_sentences: list(map(tokenizer.fold, some_sentences))),
    call(
        "Embeddings.tokenize: English, loop",
        lambda trained, some_sentences: list(map(trained.tokenize, some_sentences)),
        gensim=lambda gensim, some_sentences: list(map(gensim.utils.simple_preprocess, some_sentences)),
    ),
    call(
        "Embeddings.tokenize: Chinese, loop, first sight",
        lambda chinese_file, some_chinese: list(map(wv.load(chinese_file).tokenize, some_chinese)),
        jieba=lambda jieba, some_chinese: list(map(jieba.lcut, some_chinese)),
    ),
    call("Vocabulary.split: loop", lambda vocabulary, some_sentences: list(map(vocabulary.split, some_sentences))),
    call(
        "Vocabulary.known_rows: loop",
        lambda vocabulary, some_sentences: list(map(vocabulary.known_rows, some_sentences)),
    ),
    call("read_words", lambda word_file: wv.read_words(word_file)),
    call("read_user_words", lambda word_file: wv.read_user_words(word_file)),
    call("read_aliases", lambda alias_file: wv.read_aliases(alias_file)),
    call("demo_texts", lambda: list(wv.demo_texts())),
]
