"""Items in place of words: the products that Amazon's users reviewed."""

import numpy as np

import wordvane as wv
from jobs.inputs import kept, made, modules
from jobs.job import call, command
from jobs.shared import read_lines, write_lines

modules("implicit.cpu.als")


@kept(".txt")
def history_file(path, data, size):
    write_lines(path, read_lines(data / "tasks/sessions/amazon_beauty.txt", size.rows))


@kept(".wv")
def item_file(path, history_file, dim):
    wv.train(wv.Corpus.read(history_file, tokenizer="items").without_last(), dim=dim, epochs=5).save(path)


@made
def item_model(item_file):
    return wv.load(item_file)


@made
def histories(history_file):
    return [line.split() for line in read_lines(history_file)]


@made
def purchases(scipy_sparse, histories):
    """A row for each user, and a column for each item."""
    users = [user for user, history in enumerate(histories) for _ in history]
    _, items = np.unique(np.concatenate(histories), return_inverse=True)
    return scipy_sparse.csr_matrix((np.ones(len(users), np.float32), (users, items)))


@made
def als(implicit_cpu_als, purchases, dim):
    """It is not trained, since the factors' values do not change the time."""
    random = np.random.default_rng(0)
    als = implicit_cpu_als.AlternatingLeastSquares(dim)
    als.user_factors, als.item_factors = (random.standard_normal((rows, dim), np.float32) for rows in purchases.shape)
    return als


@made
def first_purchases(purchases):
    return purchases[0]


JOBS = [
    call(
        "recommend: all users",
        lambda item_model, histories: wv.recommend(item_model, histories),
        implicit=lambda als, purchases: als.recommend(np.arange(purchases.shape[0]), purchases),
    ),
    call(
        "recommend: one user",
        lambda item_model, histories: wv.recommend(item_model, histories[:1]),
        implicit=lambda als, first_purchases: als.recommend(0, first_purchases),
    ),
    command("recommend {item_file} {history_file} -o {out}/lists.csv --force"),
    call("hit_rate", lambda item_model, history_file: wv.hit_rate(item_model, history_file)),
    command("hit-rate {item_file} {history_file}"),
]
