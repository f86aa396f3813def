"""Scoring and comparing models."""

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command
from jobs.shared import draw, read_lines, write_lines


@kept(".tsv")
def pair_file(path, pairs, size):
    write_lines(path, (f"{a}\t{b}\t{len(a)}" for a, b in pairs[: size.batch]))


@kept(".txt")
def analogy_file(path, model, size):
    questions = zip(*(draw(model.words, size.batch // 4, seed) for seed in range(4)), strict=True)
    write_lines(path, [": synthetic", *map(" ".join, questions)])


@kept(".tsv")
def labelled_file(path, data, size):
    """SST-2's sentences."""
    lines = read_lines(data / "tasks/sentiment/sst2/stsa.binary.train", size.rows)
    write_lines(path, ["label\ttext", *(line.replace(" ", "\t", 1) for line in lines)])


@made
def comparison(trained, subword_model):
    return wv.compare({"skip-gram": trained, "fastText": subword_model}, ["men", "simlex999"])


JOBS = [
    call(
        "evaluate: word pairs",
        lambda model, pair_file: wv.evaluate(model, pair_file),
        gensim=lambda gensim_keyed, pair_file: gensim_keyed.evaluate_word_pairs(pair_file),
    ),
    call(
        "evaluate: MEN",
        lambda trained: wv.evaluate(trained, "men"),
        gensim=lambda gensim_trained, data: gensim_trained.evaluate_word_pairs(data / "eval/en/EN-MEN-TR-3k.txt"),
    ),
    call(
        "evaluate: Google's analogies",
        lambda trained: wv.evaluate(trained, "google-analogies"),
        gensim=lambda gensim_trained, data: gensim_trained.evaluate_word_analogies(
            data / "eval/en/questions-words.txt"
        ),
    ),
    call("evaluate: Chinese sets", lambda chinese_model: wv.evaluate(chinese_model)),
    call("evaluate: sentence pairs", lambda trained: wv.evaluate(trained, "stsb")),
    call(
        "evaluate: Chinese sentence pairs",
        lambda chinese_model, data: wv.evaluate(chinese_model, data / "tasks/sts/stsb-zh-test.csv"),
    ),
    call("classify", lambda trained, labelled_file: wv.classify(trained, labelled_file)),
    call("compare", lambda trained, subword_model: wv.compare({"a": trained, "b": subword_model}, "en")),
    call("write_report", lambda comparison, out: wv.write_report(comparison, out / "report.html")),
    command(
        "evaluate {model_file} {pair_file}",
        gensim="from gensim.models import KeyedVectors; "
        "print(KeyedVectors.load('{gensim_file}', mmap='r').evaluate_word_pairs('{pair_file}'))",
    ),
    command("classify {trained_file} {labelled_file}"),
    command("compare {trained_file} {subword_file} --task en"),
]
