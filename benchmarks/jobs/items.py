"""Items in place of words: the products that Amazon's users reviewed."""

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command
from jobs.shared import read_lines, write_lines


@kept(".txt")
def history_file(path, data, size):
    write_lines(path, read_lines(data / "tasks/sessions/amazon_beauty.txt", size.rows))


@kept(".wv")
def item_file(path, history_file, dim):
    wv.train(wv.Corpus.read(history_file, tokenizer="items").without_last(), dim=dim, epochs=5).save(path)


@made
def item_model(item_file):
    return wv.load(item_file)


JOBS = [
    call("hit_rate", lambda item_model, history_file: wv.hit_rate(item_model, history_file)),
    command("hit-rate {item_file} {history_file}"),
]
