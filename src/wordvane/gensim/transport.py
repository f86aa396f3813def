"""The earth mover's distance between two weighted sets of points, for `wmdistance`."""

import numpy as np
from numpy.typing import NDArray

from wordvane._util.compiling import repays_compiling
from wordvane.embeddings.search import Floats, is_finite
from wordvane.errors import SettingsError

Longs = NDArray[np.int64]

_SECONDS_SAVED_ON_A_PAIR = 8e-6  # of a source and a sink, by the kernel


def earth_movers_distance(sources: Floats, sinks: Floats, source_counts: list[int], sink_counts: list[int]) -> float:
    """Return the least mass × Euclidean distance that moves a mass of 1 from the sources to the sinks.

    On each side, the mass is spread over the points in proportion to their counts.
    """
    sources = np.ascontiguousarray(sources, np.float32)
    sinks = np.ascontiguousarray(sinks, np.float32)
    if not (is_finite(sources) and is_finite(sinks)):
        raise SettingsError("Vectors must be finite, but those of these words hold NaN or infinity.")
    # In units of 1 / total, every mass is a whole number, so no rounding can leave a little of one behind.
    source_total = sum(source_counts)
    sink_total = sum(sink_counts)
    supplies = np.array(source_counts, np.int64) * sink_total
    demands = np.array(sink_counts, np.int64) * source_total
    is_compiled = repays_compiling(_SECONDS_SAVED_ON_A_PAIR * len(sources) * len(sinks))
    least_cost = _compiled_least_cost if is_compiled else _plain_least_cost
    return least_cost(sources, sinks, supplies, demands) / (source_total * sink_total)


def _compiled_least_cost(sources: Floats, sinks: Floats, supplies: Longs, demands: Longs) -> float:
    """Return the least total of flow × distance that moves all supplies to meet all demands. Both are used up."""
    from wordvane.kernels.transport import fill_distances, least_cost

    costs = np.empty((len(sources), len(sinks)))
    fill_distances(sources, sinks, costs)
    flows = np.zeros((len(sinks), len(sources)), np.int64)
    points = len(sources) + len(sinks)
    return least_cost(costs, supplies, demands, flows, np.zeros((2, points)), np.empty((2, points), np.int64))


def _plain_least_cost(sources: Floats, sinks: Floats, supplies: Longs, demands: Longs) -> float:
    """Do as `_compiled_least_cost` does, with NumPy. kernels/transport.py describes the method."""
    costs = np.array([np.linalg.norm(sinks - source, axis=1) for source in sources.astype(float)])
    flows = np.zeros(costs.shape, np.int64)
    reduced_costs = costs.copy()
    for start in range(len(sources)):
        while supplies[start]:
            path_sources, path_sinks = _path_to_open_sink(start, reduced_costs, flows, demands)
            taken_back = (path_sources[:-1], path_sinks[1:])
            amount = min(supplies[start], demands[path_sinks[0]], *flows[taken_back])
            flows[path_sources, path_sinks] += amount
            flows[taken_back] -= amount
            supplies[start] -= amount
            demands[path_sinks[0]] -= amount
    return float((flows * costs).sum())


def _path_to_open_sink(
    start: int, reduced_costs: NDArray[np.float64], flows: Longs, demands: Longs
) -> tuple[list[int], list[int]]:
    """Return the arcs forward on the shortest path from a source to a sink with unmet demand, the last arc first.

    The reduced costs are changed so that they are 0 along the path, and nowhere negative.
    """
    source_distances = {start: 0.0}
    sink_distances = {}  # of the settled ones
    sink_before = {}  # each source
    source_before = np.full(len(demands), start)  # each sink
    distances = reduced_costs[start].copy()  # of the sinks, by the best way so far
    penalties = np.zeros(len(demands))  # infinite for the settled sinks
    sink = int(distances.argmin())
    while not demands[sink]:
        distance = distances.item(sink)
        sink_distances[sink] = distance
        penalties[sink] = np.inf
        for source in flows[:, sink].nonzero()[0].tolist():
            if source not in source_distances:
                source_distances[source] = distance  # an arc with a flow has a reduced cost of 0
                sink_before[source] = sink
                onward = distance + reduced_costs[source] + penalties
                source_before[onward < distances] = source
                np.minimum(distances, onward, out=distances)
        sink = int((distances + penalties).argmin())

    length = distances.item(sink)
    for source, distance in source_distances.items():
        reduced_costs[source] -= length - distance
    for settled, distance in sink_distances.items():
        reduced_costs[:, settled] += length - distance

    path_sinks = [sink]
    path_sources = [source_before.item(sink)]
    while path_sources[-1] != start:
        path_sinks.append(sink_before[path_sources[-1]])
        path_sources.append(source_before.item(path_sinks[-1]))
    return path_sources, path_sinks
