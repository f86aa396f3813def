"""The transportation problem, by successive shortest paths (Ahuja, Magnanti and Orlin 1993, section 9.7).

Sources and sinks are numbered together as nodes, the sources first. Mass may go from any source to any sink at its
cost, and back along a flow that is there already, which saves that cost. Each node has a potential, which keeps every
reduced cost, cost + potential[from] - potential[to], at 0 or more. So Dijkstra's algorithm finds the shortest paths.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, inline_sum, kernel

Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Longs = NDArray[np.int64]


@inline_sum
def _distance(sources: Floats, source: int, sinks: Floats, sink: int) -> float:
    total = 0.0
    for d in range(sources.shape[1]):
        difference = np.float64(sources[source, d]) - np.float64(sinks[sink, d])
        total += difference * difference
    return np.sqrt(total)  # type: ignore[no-any-return]


@kernel
def fill_distances(sources: Floats, sinks: Floats, distances: Doubles) -> None:
    """Fill `distances`, of shape (sources, sinks), with the Euclidean distance of each pair."""
    for source in range(len(sources)):
        for sink in range(len(sinks)):
            distances[source, sink] = _distance(sources, source, sinks, sink)


@inline
def _nearest_open_sink(start: int, costs: Doubles, demands: Longs, flows: Longs, reals: Doubles, wholes: Longs) -> int:
    """Return the node of the sink with unmet demand that is nearest to a source, and update the potentials.

    The path to it is left in `wholes[0]`, as each node's predecessor.
    """
    sources, sinks = costs.shape
    potentials = reals[0]
    distances = reals[1]
    previous = wholes[0]
    is_settled = wholes[1]
    for node in range(sources + sinks):
        distances[node] = np.inf
        is_settled[node] = 0
    distances[start] = 0

    node = start
    while node < sources or not demands[node - sources]:
        is_settled[node] = 1
        reached = distances[node] + potentials[node]
        if node < sources:
            for sink in range(sinks):
                other = sources + sink
                distance = reached + costs[node, sink] - potentials[other]
                if distance < distances[other] and not is_settled[other]:
                    distances[other] = distance
                    previous[other] = node
        else:
            for source in range(sources):
                if flows[node - sources, source] and not is_settled[source]:
                    distances[source] = distances[node]  # an arc with a flow has a reduced cost of 0
                    previous[source] = node
        nearest = np.inf
        for other in range(sources + sinks):
            if distances[other] < nearest and not is_settled[other]:
                nearest = distances[other]
                node = other

    for other in range(sources + sinks):
        if is_settled[other]:
            potentials[other] += distances[other] - distances[node]
    return node


@kernel
def least_cost(costs: Doubles, supplies: Longs, demands: Longs, flows: Longs, reals: Doubles, wholes: Longs) -> float:
    """Return the least total of flow × cost that moves all supplies to meet all demands.

    Args:
        costs: Of shape (sources, sinks). They must be finite and at least 0.
        supplies: Each source's. They are used up.
        demands: Each sink's, with the same sum. They are used up too.
        flows: Zeros, of shape (sinks, sources). They become the flows.
        reals: Zeros, of shape (2, sources + sinks), as scratch space.
        wholes: Scratch space of the same shape.
    """
    sources, sinks = costs.shape
    previous = wholes[0]
    for start in range(sources):
        while supplies[start]:
            end = _nearest_open_sink(start, costs, demands, flows, reals, wholes)

            # The path alternates between arcs forward, which take any amount, and flows that it takes back.
            amount = min(supplies[start], demands[end - sources])
            source = previous[end]
            while source != start:
                amount = min(amount, flows[previous[source] - sources, source])
                source = previous[previous[source]]

            supplies[start] -= amount
            demands[end - sources] -= amount
            source = previous[end]
            flows[end - sources, source] += amount
            while source != start:
                node = previous[source]
                flows[node - sources, source] -= amount
                source = previous[node]
                flows[node - sources, source] += amount

    total = 0.0
    for sink in range(sinks):
        for source in range(sources):
            total += flows[sink, source] * costs[source, sink]
    return total
