"""Uses most of the library in a fresh process, and fails if a setting of the process differs afterwards.

Other libraries change some of them as they are imported, so those are imported first.
"""

import csv
import gc
import locale
import logging
import os
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import entities
import matplotlib
import numpy as np
import sklearn
import torch
import transformers
from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
from planted import ambiguous_lines
from threadpoolctl import threadpool_info
from tokenizers import Tokenizer, models, pre_tokenizers

IMPORTED_FIRST = "numba matplotlib.figure openpyxl scipy.stats sklearn.cluster sklearn.linear_model sklearn.manifold"


def state(loggers):
    """Return the settings of the process that a library might change."""
    return {
        "csv": csv.field_size_limit(),
        "hooks": (sys.unraisablehook, sys.excepthook, threading.excepthook, warnings.showwarning),
        "interpreter": (sys.path.copy(), sys.getrecursionlimit(), sys.getswitchinterval(), gc.get_threshold()),
        "streams": (sys.stdout, sys.stderr),
        "threads": [thread for thread in threading.enumerate() if thread.name.startswith("wordvane")],
        "environment": (dict(os.environ), os.getcwd(), locale.setlocale(locale.LC_ALL)),
        "signals": {number: signal.getsignal(number) for number in signal.valid_signals()},
        "warnings": warnings.filters.copy(),
        "logging": [(logger.name, logger.level, logger.handlers.copy(), logger.disabled) for logger in loggers],
        "random": (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        "numpy": (np.geterr(), np.get_printoptions()),
        "pools": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "matplotlib": repr(matplotlib.rcParams),
        "scikit-learn": sklearn.get_config(),
        "torch": (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype()),
        "progress bars": (transformers.utils.logging.is_progress_bar_enabled(), are_progress_bars_disabled()),
    }


def save_pretrained(folder):
    """Save a tiny BERT in Hugging Face's layout."""
    pieces = Tokenizer(models.WordLevel({"?": 0, "a": 1, "bank": 2}, "?"))
    pieces.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, unk_token="?").save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.BertModel(transformers.BertConfig(vocab_size=3, **sizes), add_pooling_layer=False).save_pretrained(
        folder
    )


def use_the_library():
    import wordvane as wv

    rows = [f'{number},"{line}"' for number, line in enumerate([*ambiguous_lines(), "long " * 30_000])]
    Path("table.csv").write_text("\n".join(["id,text", *rows]))

    def train(method):
        return wv.train("table.csv", method, column="text", phrases=True, threads=1)

    def train_tagger(_):
        settings = wv.tagger.Settings(hidden=4, epochs=1)
        return wv.tagger.train(entities.sentences(20, 0), entities.sentences(5, 1), None, settings, threads=1)

    with ThreadPoolExecutor(3) as pool:  # so that the blocks that change a setting overlap
        model, *_ = pool.map(train, [wv.SkipGram(dim=8, epochs=1), wv.SVD(dim=4), wv.SVD(dim=5)])
        list(pool.map(train_tagger, range(2)))
    corpus = wv.Corpus.read(ambiguous_lines())
    model = wv.update(model, corpus, epochs=1).model
    wv.export(model, "vectors.txt", "word2vec-text")
    wv.align(wv.load("vectors.txt"), model)
    wv.write_table("groups.xlsx", ["Word", "Cosine"], wv.group_words(model, groups=2)[0])
    wv.plots.word_map(model, wv.read_words("groups.xlsx")[:5]).save("map.png")
    wv.senses.train(corpus, model, threads=1)
    settings = wv.contextual.Settings(dim=8, layers=1, heads=2, window=8, epochs=0.1)
    wv.contextual.train(corpus, settings, device="cpu", threads=1).save("own.wvt")
    for name in ("own.wvt", "pretrained"):
        wv.contextual.load(Path(name), device="cpu").word_vectors("a bank")


if __name__ == "__main__":
    for name in IMPORTED_FIRST.split():
        import_module(name)
    save_pretrained("pretrained")
    disable_progress_bars()
    loggers = [logging.root, *map(logging.getLogger, list(logging.root.manager.loggerDict))]
    before = state(loggers)
    use_the_library()
    after = state(loggers)
    changed = {name: (before[name], after[name]) for name in before if before[name] != after[name]}
    assert not changed, changed
