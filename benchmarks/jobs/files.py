"""Saving, loading and converting models, and writing tables. Text files hold a tenth of the synthetic model.

wordvane waits until a file is on the disk, and its peers do not. In the jobs named "both flushed", they are made to.
"""

import numpy as np

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command
from jobs.shared import as_gensim, flush, write_lines


@made
def tenth(model):
    return model.shrink(words=len(model) // 10)


@made
def gensim_tenth(gensim, tenth):
    return as_gensim(gensim, tenth)


@kept(".txt")
def text_file(path, tenth):
    wv.export(tenth, path, "word2vec-text")


@kept(".bin")
def binary_file(path, model):
    wv.export(model, path, "word2vec-binary")


@made
def gensim_subwords(gensim, bin_file):
    return gensim.models.fasttext.load_facebook_vectors(str(bin_file))


@made
def table_rows(model):
    return [(word, row, row / 7) for row, word in enumerate(model.words[: len(model) // 10])]


@kept(".npz")
def npz_file(path, model):
    wv.export(model, path, "npz")


@kept(".parquet")
def parquet_file(path, model):
    wv.export(model, path, "parquet")


def numpy_save(model, out):
    np.save(out / "theirs.npy", model.vectors)
    write_lines(out / "theirs.txt", model.words)


def numpy_save_flushed(model, out):
    numpy_save(model, out)
    flush(out, "theirs.npy")
    flush(out, "theirs.txt")


def gensim_save_flushed(gensim_keyed, out):
    gensim_keyed.save(str(out / "flushed.kv"))
    flush(out, "flushed.kv*")


def fasttext_save_flushed(fasttext_model, out):
    fasttext_model.save_model(str(out / "theirs.bin"))
    flush(out, "theirs.bin")


def numpy_load(npz_file):
    """It numbers the words too, without which none can be looked up."""
    with np.load(npz_file) as arrays:
        return arrays["vectors"], {word: row for row, word in enumerate(arrays["words"].tolist())}


def write_table(ending):
    """Return a job's side that writes a table."""
    return lambda table_rows, out: wv.write_table(out / f"table{ending}", ["Word", "Row", "Score"], table_rows)


JOBS = [
    call(
        "Embeddings.save",
        lambda model, out: model.save(out / "out.wv"),
        gensim=lambda gensim_keyed, out: gensim_keyed.save(str(out / "out.kv")),
    ),
    call("Embeddings.save: both flushed", lambda model, out: model.save(out / "out.wv"), gensim=gensim_save_flushed),
    call(
        "load: own file, and a query",
        lambda model_file, word: wv.load(model_file).most_similar(word),
        gensim=lambda gensim, gensim_file, word: gensim.models.KeyedVectors.load(str(gensim_file)).most_similar(word),
    ),
    call(
        "load: own file mapped, and a lookup",
        lambda model_file, word: wv.load(model_file, mmap=True)[word],
        gensim=lambda gensim, gensim_file, word: gensim.models.KeyedVectors.load(str(gensim_file), mmap="r")[word],
    ),
    call(
        "load: gensim's file",
        lambda gensim_file: wv.load(gensim_file),
        gensim=lambda gensim, gensim_file: gensim.models.KeyedVectors.load(str(gensim_file)),
    ),
    call(
        "load: word2vec text",
        lambda text_file: wv.load(text_file),
        gensim=lambda gensim, text_file: gensim.models.KeyedVectors.load_word2vec_format(text_file),
    ),
    call(
        "load: word2vec binary",
        lambda binary_file: wv.load(binary_file),
        gensim=lambda gensim, binary_file: gensim.models.KeyedVectors.load_word2vec_format(binary_file, binary=True),
    ),
    call(
        "load: fastText, and a lookup",
        lambda bin_file: wv.load(bin_file)["nation"],
        fastText=lambda fasttext, bin_file: fasttext.load_model(str(bin_file))["nation"],
    ),
    call(
        "export: word2vec text",
        lambda tenth, out: wv.export(tenth, out / "ours.txt", "word2vec-text"),
        gensim=lambda gensim_tenth, out: gensim_tenth.save_word2vec_format(out / "theirs.txt"),
    ),
    call(
        "export: word2vec binary",
        lambda model, out: wv.export(model, out / "ours.bin", "word2vec-binary"),
        gensim=lambda gensim_keyed, out: gensim_keyed.save_word2vec_format(out / "theirs.bin", binary=True),
    ),
    call(
        "export: fastText",
        lambda subword_model, out: wv.export(subword_model, out / "ours.bin", "fasttext-bin"),
        fastText=lambda fasttext_model, out: fasttext_model.save_model(str(out / "theirs.bin")),
    ),
    call(
        "export: fastText, both flushed",
        lambda subword_model, out: wv.export(subword_model, out / "ours.bin", "fasttext-bin"),
        fastText=fasttext_save_flushed,
    ),
    call("export: .npy", lambda model, out: wv.export(model, out / "ours.npy", "npy"), NumPy=numpy_save),
    call(
        "export: .npy, both flushed",
        lambda model, out: wv.export(model, out / "ours.npy", "npy"),
        NumPy=numpy_save_flushed,
    ),
    call(
        "export: Parquet",
        lambda model, out: wv.export(model, out / "ours.parquet", "parquet"),
        pandas=lambda pandas, model, out: pandas.DataFrame(
            {"key": model.words, "vector": list(model.vectors)}
        ).to_parquet(out / "theirs.parquet"),
    ),
    call("load: .npz", lambda npz_file: wv.load(npz_file), NumPy=numpy_load),
    call(
        "load: Parquet",
        lambda parquet_file: wv.load(parquet_file),
        pandas=lambda pandas, parquet_file: np.stack(pandas.read_parquet(parquet_file).iloc[:, -1]),
    ),
    call("lost_in", lambda model: wv.lost_in(model, "word2vec-text")),
    call(
        "Embeddings.shrink: half the dimension",
        lambda model, dim: model.shrink(dim=dim // 2),
        sklearn=lambda sklearn_decomposition, model, dim: sklearn_decomposition.PCA(dim // 2).fit_transform(
            model.vectors
        ),
    ),
    call("Embeddings.shrink: int8", lambda model: model.shrink(precision="int8")),
    call(
        "write_table: CSV",
        write_table(".csv"),
        pandas=lambda pandas, table_rows, out: pandas.DataFrame(table_rows).to_csv(out / "theirs.csv"),
    ),
    call(
        "write_table: Excel",
        write_table(".xlsx"),
        pandas=lambda pandas, table_rows, out: pandas.DataFrame(table_rows).to_excel(out / "theirs.xlsx"),
    ),
    command(
        "convert {text_file} -o {out}/ours.bin --format word2vec-binary --force",
        gensim="from gensim.models import KeyedVectors; "
        "KeyedVectors.load_word2vec_format('{text_file}').save_word2vec_format('{out}/theirs.bin', binary=True)",
    ),
]
