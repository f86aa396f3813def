"""The tagger of named entities, on WNUT-17."""

import re

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command


@kept(".conll")
def tagged_file(path, data, size):
    blocks = re.split(r"\n\s*\n", (data / "tasks/ner/wnut17/wnut17train.conll").read_text("utf-8"))
    path.write_text("\n\n".join(blocks[: size.rows // 2]) + "\n", "utf-8")


@made
def dev_file(data):
    return data / "tasks/ner/wnut17/emerging.dev.conll"


@kept(".tagger")
def tagger_file(path, tagged_file, dev_file, trained):
    wv.tagger.train(tagged_file, dev_file, trained, wv.tagger.Settings(epochs=2)).save(path)


@made
def tagger(tagger_file):
    return wv.tagger.load(tagger_file)


JOBS = [
    call("tagger.read_tagged", lambda tagged_file: wv.tagger.read_tagged(tagged_file)),
    call(
        "tagger.train",
        lambda tagged_file, dev_file, trained: wv.tagger.train(
            tagged_file, dev_file, trained, wv.tagger.Settings(epochs=2)
        ),
    ),
    call("tagger.load", lambda tagger_file: wv.tagger.load(tagger_file)),
    call("Tagger.predict", lambda tagger, sentence: tagger.predict(sentence)),
    call("Tagger.predict_each", lambda tagger, sentences, size: list(tagger.predict_each(sentences[: 5 * size.batch]))),
    call("Tagger.tag", lambda tagger, token_lists, size: tagger.tag(token_lists[: 5 * size.batch])),
    call("Tagger.spans", lambda tagger, token_lists, size: tagger.spans(token_lists[: 5 * size.batch])),
    call("Tagger.evaluate", lambda tagger, tagged_file: tagger.evaluate(tagged_file)),
    call("Tagger.summary", lambda tagger: tagger.summary()),
    call("Tagger.save", lambda tagger, out: tagger.save(out / "out.tagger")),
    command("tag train {tagged_file} --dev {dev_file} --vectors {trained_file} --epochs 2 -o {out}/out.tagger --force"),
    command("tag evaluate {tagger_file} {tagged_file}"),
    command("tag predict {tagger_file} {sentence}"),
]
