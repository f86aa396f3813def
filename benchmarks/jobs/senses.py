"""The senses of words: prototypes and atoms."""

from functools import partial

import wordvane as wv
from jobs.inputs import kept, made
from jobs.job import OURS, Job, bind, call, command


@made
def sentence():
    return "The state of our union is strong, and the people have the right to know it."


@kept(".senses")
def prototypes_file(path, prose_file, trained):
    wv.senses.train(prose_file, trained).save(path)


@made
def prototypes(prototypes_file):
    return wv.senses.load(prototypes_file)


@made
def atom_count(trained):
    return len(trained) // 50


@kept(".atoms")
def atoms_file(path, trained, atom_count):
    wv.senses.learn_atoms(trained, atoms=atom_count, rounds=5).save(path)


@made
def atoms(atoms_file):
    return wv.senses.load(atoms_file)


@made
def uses(prototypes, sentences, size):
    with_the_word = [
        sentence for sentence in sentences if sentence.lower().count("people") == 1 and " people " in sentence
    ]
    return [prototypes.find("people", sentence) for sentence in with_the_word[: size.batch]]


def of_both(method: str, function) -> list[Job]:
    """Return two jobs, whose function's `senses` are prototypes and then atoms."""
    return [
        Job(f"{kind.title()}.{method}", {OURS: partial(bind, function, senses=kind)})
        for kind in ("prototypes", "atoms")
    ]


JOBS = [
    call("senses.train", lambda prose_file, trained: wv.senses.train(prose_file, trained)),
    call("senses.learn_atoms", lambda trained, atom_count: wv.senses.learn_atoms(trained, atoms=atom_count, rounds=5)),
    call("senses.load", lambda prototypes_file: wv.senses.load(prototypes_file)),
    call("senses.with_examples", lambda prototypes, prose_file: wv.senses.with_examples(prototypes, prose_file)),
    call("Atoms.neighbours", lambda atoms: atoms.neighbours(0)),
    *of_both("senses", lambda senses: senses.senses("people")),
    *of_both("chances", lambda senses, sentence: senses.chances("people", sentence)),
    *of_both("find", lambda senses, sentence: senses.find("people", sentence)),
    *of_both("sense_in_context", lambda senses, sentence: senses.sense_in_context("people", sentence)),
    *of_both("vector_in_context", lambda senses, sentence: senses.vector_in_context("people", sentence)),
    *of_both("senses_of", lambda senses, uses: senses.senses_of(uses)),
    *of_both("vectors_of", lambda senses, uses: senses.vectors_of(uses)),
    *of_both("single_vectors", lambda senses, trained_words: senses.single_vectors(trained_words)),
    *of_both("summary", lambda senses: senses.summary()),
    *of_both("save", lambda senses, out: senses.save(out / "out.senses")),
    call("evaluate: senses on WiC", lambda prototypes: wv.evaluate(prototypes, "wic")),
    command("senses train {prose_file} --vectors {trained_file} -o {out}/out.senses --force"),
    command("senses atoms {trained_file} --atoms {atom_count} --rounds 5 -o {out}/out.atoms --force"),
    command("senses show {prototypes_file} people"),
    command("senses pick {prototypes_file} people {sentence}"),
    command("senses export {prototypes_file} -o {out}/out.wv --force"),
]
