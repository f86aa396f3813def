"""Prototypes, atoms and Transformers, on words in context. docs/benchmarks.md has the method."""

import tempfile
import time
import warnings
from itertools import islice
from pathlib import Path

import common
import count_model
import numpy as np
from common import show, show_header, spread
from scipy.linalg import orthogonal_procrustes

import wordvane as wv
from wordvane.contextual.batches import Batches
from wordvane.contextual.pieces import Pieces
from wordvane.corpus.id_file import spans
from wordvane.embeddings.search import normalized
from wordvane.evaluation.use_scoring import score_uses
from wordvane.evaluation.use_sets import RatedPairs, TaggedUses, load_use_set

JOBS = ["prototypes", "atoms", "merged", "transformer", "pretrained"]
SEEDS, PAIRS = (1, 2, 3), 50
FOUND = 0.5  # the cosine at which a sense or an atom counts as a half of a merged pair
HEADER = ("Model", "SCWS", "WiC", "Senseval-2 ARI", "Senseval-2 tagging")


def scores_of(model: object, sets: list[str] | None = None) -> list[tuple[float, float]]:
    return [(100 * one.value, 100 * one.control) for one in wv.evaluate(model, sets).values()]


def untuned_half(model: wv.senses.Prototypes) -> list[tuple[float, float]]:
    """SCWS and Senseval-2 have no dev split, so the defaults were chosen on every second item. These are the others."""
    words = {}
    for tagged in load_use_set("senseval2").uses:
        words.setdefault(tagged[0].word, []).append(tagged)
    halves = (
        RatedPairs(load_use_set("scws").pairs[1::2]),
        TaggedUses([one for all in words.values() for one in all[1::2]]),
    )
    found = (score_uses("", half, model, model, False, None)[0] for half in halves)
    return [(100 * one.value, 100 * one.control) for one in found]


def show_scores(name: str, runs: list[list[tuple[float, float]]]) -> None:
    """Each score's mean over the runs, with its control's, and the range of the gain if there are several."""
    cells = []
    for pairs in map(np.array, zip(*runs, strict=True)):
        gains = pairs[:, 0] - pairs[:, 1]
        gain = f"{gains.mean():+.1f}" + f", {gains.min():+.1f} to {gains.max():+.1f}" * (len(gains) > 1)
        cells.append(f"{pairs[:, 0].mean():.1f} / {pairs[:, 1].mean():.1f} ({gain})")
    show(name, *cells)


def unrelated_pairs(model: wv.Embeddings) -> list[tuple[int, int]]:
    """Of random words among the 300th to the 3,000th commonest, with a cosine under 0.1."""
    rows = np.random.default_rng(0).permutation(np.arange(300, 3_000)).tolist()
    rows = [row for row in rows if str(model.words[row]).isalpha() and len(str(model.words[row]).encode()) > 2]
    pairs = zip(rows[::2], rows[1::2], strict=False)
    return list(islice((pair for pair in pairs if model.similarity(*(model.words[row] for row in pair)) < 0.1), PAIRS))


def both_found(parts: np.ndarray, halves: np.ndarray) -> bool:
    """Whether each half has a part of its own: one that is near to it, and nearer than to the other half."""
    cosines = normalized(parts) @ normalized(halves).T
    return all(np.any((cosines[:, i] >= FOUND) & (cosines[:, i] > cosines[:, 1 - i])) for i in (0, 1))


def both_ranked(numbers: list[int], atoms: np.ndarray, halves: np.ndarray) -> bool:
    """Whether the atoms of those numbers include, for each half, one of the five that are nearest to it."""
    return all(set(np.argsort(-atoms @ half)[:5].tolist()) & set(numbers) for half in halves)


class Senses(common.Bench):
    def plain(self, corpus: Path) -> Path:
        if not (path := self.folder / f"{corpus.stem}.wv").exists():
            self.wordvane(corpus, {})[1].rename(path)
        return path

    def prototypes(self) -> None:
        for command, settings in (("train", {}), ("senses train", {})):  # compiles
            self.command(command, self.sample, settings)
        kinds = {"default": {}, "5,000 words": {"words": 5_000}, "no global context": {"global_weight": 0}}
        ratios, rows, halves = {name: [] for name in kinds}, {name: [] for name in kinds}, []
        show_header("Seed", "Prototypes", "Plain seconds", "Seconds", "Peak MB", "Examined", "Split", "Senses of those")
        for seed in SEEDS:
            plain, vectors = self.wordvane(self.english, {}, seed)
            for name, settings in kinds.items():
                run, path = self.command("senses train", self.english, settings | {"vectors": vectors, "seed": seed})
                model = wv.senses.load(path)
                sizes = len(model.examined), len(model.ambiguous), sum(model.ambiguous.values())
                show(seed, name, plain.seconds, run.seconds, round(run.peak_mb), *sizes)
                ratios[name].append(run.seconds / plain.seconds)
                rows[name].append(scores_of(model))
                halves += [untuned_half(model)] if name == "default" else []
            self.tidy()
        show_header(*HEADER, "Times plain training")
        for name in kinds:
            show_scores(f"{name}: {spread(ratios[name], 2)}×", rows[name])
        show_scores("default, untuned half of SCWS and ARI", halves)

    def atoms(self) -> None:
        from sklearn.decomposition import MiniBatchDictionaryLearning

        plain = self.plain(self.english)
        self.command("senses atoms", plain, {"words": 500})  # compiles
        run, path = self.command("senses atoms", plain, {})
        ours, vectors = wv.senses.load(path), normalized(wv.load(plain).vectors[:50_000])
        vectors, began = normalized(vectors - vectors.mean(axis=0)), time.perf_counter()
        peer = MiniBatchDictionaryLearning(2_000, alpha=0.3, max_iter=1, transform_n_nonzero_coefs=5, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            seconds, sample = (peer.fit(vectors), time.perf_counter() - began)[1], vectors[::25]
            missed = np.square(sample - peer.transform(sample) @ peer.components_).sum(axis=1).mean()
        show_header("Atoms", "Seconds", "Variance explained, %")
        show("wordvane, 30 rounds", run.seconds, 100 * (1 - ours.errors[-1]))
        show("scikit-learn, 1 pass", seconds, 100 * (1 - float(missed)))
        show_header(*HEADER)
        show_scores("Atoms", [scores_of(ours)])

    def merged(self) -> None:
        cosines = ("Cosine with the weighted sum", "With the plain sum", "With the commoner half")
        atoms = ("Any atoms", "Its atoms", "Its atoms, by rank", "Chance", "Chance, by rank")
        show_header("Corpus", *cosines, f"Of {PAIRS}: prototypes", *atoms)
        self.merge_in(self.english)
        if self.options.chinese:
            self.merge_in(self.unpack(self.options.chinese, "zh.txt"))

    def merge_in(self, path: Path) -> None:
        plain, corpus = wv.load(self.plain(path)), wv.Corpus.read(path)
        pairs, words, numbers = unrelated_pairs(plain), list(corpus.words), np.r_[: len(corpus.words), -2, -1]
        for a, b in pairs:
            words[a], numbers[b] = f"{words[a]}_{words[b]}", a
        merged = corpus.with_ids((numbers[span].astype(np.int32) for _, span in spans(corpus.ids)), words)
        model = wv.train(merged, threads=self.threads)
        senses, atoms = (
            wv.senses.train(merged, model, threads=self.threads),
            wv.senses.learn_atoms(model, threads=self.threads),
        )
        shared = [word for word in plain.words[:10_000] if word in model]

        def turned(space: wv.Embeddings, vectors: np.ndarray) -> np.ndarray:
            """From another model's space to the plain one's."""
            some = [word for word in shared if word in space]
            return vectors @ orthogonal_procrustes(normalized(space[some]), normalized(plain[some]))[0]

        tokens, halves = [words[a] for a, _ in pairs], plain.vectors[np.array(pairs)]
        seen, counts = normalized(turned(model, model[tokens])), plain.counts[np.array(pairs)]
        guesses = (
            (counts[..., None] * halves).sum(axis=1),
            halves.sum(axis=1),
            halves[range(PAIRS), counts.argmax(axis=1)],
        )
        sense_vectors, atom_vectors = turned(senses.embeddings, senses.embeddings.vectors), turned(model, atoms.vectors)
        keys = [[f"{token}#{n + 1}" for n in range(senses.ambiguous.get(token, 0))] for token in tokens]
        by_senses = [sense_vectors[list(map(senses.embeddings.index, some))] for some in keys]
        numbers = [[atom.number for atom in atoms.senses(token)] for token in tokens]
        found = [sum(map(both_found, by_senses, halves)), sum(both_found(atom_vectors, both) for both in halves)]
        for some in (numbers, numbers[1:] + numbers[:1]):  # then another pair's atoms, for chance
            found.append(sum(both_found(atom_vectors[own], both) for own, both in zip(some, halves, strict=True)))
            found.append(sum(both_ranked(own, atom_vectors, both) for own, both in zip(some, halves, strict=True)))
        show(path.stem, *(f"{(seen * normalized(guess)).sum(axis=1).mean():.2f}" for guess in guesses), *found)

    def transformer(self) -> None:
        if not (path := self.options.transformer or self.folder / "model.wvt").exists():
            run, made = self.command("contextual train", self.english, {"minutes": self.options.minutes})
            path.write_bytes(made.read_bytes())
            print(f"The command took {run.seconds:.0f} s, with a peak of {run.peak_mb:.0f} MB.")
        model, corpus = wv.contextual.load(path), wv.Corpus.read(self.english)
        settings = wv.contextual.Settings(**model.metadata["settings"])
        pieces = Pieces.learn(corpus.words, corpus.counts, settings.pieces, whole=False)
        batches, is_trained = Batches(corpus, pieces, settings.window, 1), np.ones(len(corpus.ids), bool)
        for chunk in batches.held_out_chunks:
            is_trained[chunk * batches.words_per_chunk : (chunk + 1) * batches.words_per_chunk] = False
        gaps = np.hstack(
            [(ids.flat[at - 1], answers, ids.flat[at + 1]) for ids, at, answers in batches.held_out_batches(64)]
        )
        counted = count_model.losses(batches.pieces_of(corpus.ids[is_trained]), len(pieces), *gaps)
        show_header("Gaps", "Epochs", "Transformer", "Counts of triples", "Counts of pairs")
        losses = (f"{loss:.3f}" for loss in (model.metadata["held_out_loss"], *counted.mean(axis=0)))
        show(len(counted), model.metadata["epochs"], *losses)
        show_header(*HEADER)
        show_scores("Our Transformer", [scores_of(model)])

    def pretrained(self) -> None:
        show_header(*HEADER)
        show_scores("distilbert-base-uncased", [scores_of(wv.contextual.load("distilbert-base-uncased"))])


def main() -> None:
    parser = common.make_parser(__doc__, JOBS)
    parser.add_argument("--minutes", type=float, default=29.5, help="of the Transformer's training")
    parser.add_argument("--transformer", type=Path, help="a file that keeps the Transformer between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Senses(options, Path(folder), ["torch", "transformers", "scikit-learn"])
        for job in options.only:
            getattr(bench, job)()


if __name__ == "__main__":
    main()
