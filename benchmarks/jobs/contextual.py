"""Transformers: a small one of our own, and a pretrained one from Hugging Face."""

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import call, command
from jobs.shared import write_lines

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
SETTINGS = {"dim": 64, "layers": 2, "pieces": 1_000, "epochs": 1}
OPTIONS = " ".join(f"--{name} {value}" for name, value in SETTINGS.items())


@kept(".txt")
def excerpt_file(path, sentences, size):
    write_lines(path, sentences[: 3 * size.batch + 200])


@kept(".wvt")
def transformer_file(path, excerpt_file):
    wv.contextual.train(excerpt_file, wv.contextual.Settings(**SETTINGS)).save(path)


@made
def transformer(transformer_file):
    return wv.contextual.load(transformer_file)


@made
def pretrained():
    return wv.contextual.load(PRETRAINED)


@made
def peer_encoder(sentence_transformers):
    return sentence_transformers.SentenceTransformer(PRETRAINED, device="cpu")


@made
def few_uses(uses):
    return uses[:100]


JOBS = [
    call(
        "contextual.train", lambda excerpt_file: wv.contextual.train(excerpt_file, wv.contextual.Settings(**SETTINGS))
    ),
    call("contextual.load", lambda transformer_file: wv.contextual.load(transformer_file)),
    call(
        "Contextual.word_vectors",
        lambda pretrained, sentence: pretrained.word_vectors(sentence),
        sentence_transformers=lambda peer_encoder, sentence: peer_encoder.encode(
            sentence, output_value="token_embeddings"
        ),
    ),
    call(
        "Contextual.vectors_of",
        lambda pretrained, few_uses: pretrained.vectors_of(few_uses),
        sentence_transformers=lambda peer_encoder, few_uses: peer_encoder.encode(
            [use.text for use in few_uses], output_value="token_embeddings"
        ),
    ),
    call(
        "Contextual.vector_in_context", lambda transformer, sentence: transformer.vector_in_context("state", sentence)
    ),
    call(
        "Contextual.embed",
        lambda pretrained, some_sentences, size: pretrained.embed(some_sentences[: size.batch // 5]),
        sentence_transformers=lambda peer_encoder, some_sentences, size: peer_encoder.encode(
            some_sentences[: size.batch // 5]
        ),
    ),
    call("Contextual.senses_of", lambda transformer, uses: transformer.senses_of(uses)),
    call("Contextual.single_vectors", lambda transformer, batch: transformer.single_vectors(batch)),
    call(
        "Contextual.attention, contextual.Attention.of",
        lambda transformer, sentence: transformer.attention(sentence).of(),
    ),
    call(
        "Contextual.nearest",
        lambda transformer, sentence, prose_file: transformer.nearest("state", sentence, prose_file),
    ),
    call("Contextual.using", lambda transformer: transformer.using(1)),
    call("Contextual.summary", lambda transformer: transformer.summary()),
    call("Contextual.save", lambda transformer, out: transformer.save(out / "out.wvt")),
    command(f"contextual train {{excerpt_file}} {OPTIONS} -o {{out}}/out.wvt --force"),
    command("contextual vector {transformer_file} state {sentence}"),
    command("contextual attention {transformer_file} {sentence}"),
    command("contextual nearest {transformer_file} state {sentence} {prose_file}"),
    command("contextual export {transformer_file} -o {out}/out.wv --force"),
]
