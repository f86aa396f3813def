"""Slow, obvious forms that some tests compare against. The textbook algorithms are in `wordvane.reference`."""

from collections import Counter

import numpy as np

from wordvane import reference

fnv = reference.ngram_hash


def path(links, word):
    """The nodes from a word up to the root of a tree, and their turns."""
    nodes, turns, link = [], [], links[len(links) // 2 + word]
    while link >= 0:
        nodes.append(link // 2)
        turns.append(link % 2)
        link = links[link // 2]
    return nodes, np.array(turns)


def random_bits(seed, position):
    x = (seed + position * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def cooccurrences(ids, keep, weights, seed=0):
    """A dense matrix. weights[d - 1] is what a pair at distance d counts."""
    matrix, unit = np.zeros((len(keep), len(keep))), []
    for position, word in enumerate(ids):
        if word < 0:
            unit = []
        elif word < len(keep) and random_bits(seed, position) % 2**32 <= keep[word]:
            for earlier, weight in zip(reversed(unit), weights, strict=False):
                matrix[word, earlier] += weight
                matrix[earlier, word] += weight
            unit.append(word)
    return matrix


def joined_phrases(lines, settings):
    """One pass of learning and joining."""
    counts, pairs = Counter(word for line in lines for word in line), Counter()

    def candidate(line, start):
        end = start + 1
        while end < len(line) and line[end] in settings.connectors:
            end += 1
        words = tuple(line[start : end + 1])
        return words if end < len(line) and line[start] not in settings.connectors and len(words) <= 5 else None

    def is_phrase(words):
        if not words or pairs[words] < settings.min_count:
            return False
        chance = counts[words[0]] * counts[words[-1]] / counts.total()
        if settings.score == "npmi":
            return np.log(pairs[words] / chance) / np.log(counts.total() / pairs[words]) > settings.threshold
        return (pairs[words] - settings.min_count + 1) / chance > settings.threshold

    pairs.update(candidate(line, start) for line in lines for start in range(len(line)))
    result = []
    for line in lines:
        result.append([])
        start = 0
        while start < len(line):
            words = candidate(line, start) if is_phrase(candidate(line, start)) else line[start : start + 1]
            result[-1].append("_".join(words))
            start += len(words)
    return result
