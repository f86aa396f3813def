"""Sentences with planted entities. Only its vector tells what kind a name is that training has not seen."""

import numpy as np

_RANDOM = np.random.default_rng(0)
NAMES = {kind: ["".join(_RANDOM.choice(list("abcdefghik"), 6)).title() for _ in range(60)] for kind in ("PER", "LOC")}
FILLERS = "we saw and near of the then".split()  # noqa: SIM905


def sentences(count, seed, names=slice(40)):
    """Pairs of tokens and BIO tags."""
    random = np.random.default_rng(seed)
    found = []
    for _ in range(count):
        tokens = []
        tags = []
        for kind in random.choice(list(NAMES), random.integers(1, 4)):
            before = random.choice(FILLERS, random.integers(1, 3))
            name = random.choice(NAMES[kind][names], random.integers(1, 3))
            tokens += [*before.tolist(), *name.tolist()]
            tags += ["O"] * len(before) + [f"B-{kind}"] + [f"I-{kind}"] * (len(name) - 1)
        found.append(([*tokens, "."], [*tags, "O"]))
    return found


def as_conll(pairs):
    return "".join("".join(f"{token} {tag}\n" for token, tag in zip(*pair, strict=True)) + "\n" for pair in pairs)
