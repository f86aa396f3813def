"""The earth mover's distance between two weighted sets of points, for `wmdistance`."""

import numpy as np

from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError
from wordvane.kernels.transport import fill_distances, least_cost


def earth_movers_distance(sources: Floats, sinks: Floats, source_counts: list[int], sink_counts: list[int]) -> float:
    """Return the least mass × Euclidean distance that moves a mass of 1 from the sources to the sinks.

    On each side, the mass is spread over the points in proportion to their counts.
    """
    costs = np.empty((len(sources), len(sinks)))
    fill_distances(np.ascontiguousarray(sources, np.float32), np.ascontiguousarray(sinks, np.float32), costs)
    if not np.isfinite(costs.sum()):
        raise SettingsError("Vectors must be finite, but those of these words hold NaN or infinity.")
    # In units of 1 / total, every mass is a whole number, so no rounding can leave a little of one behind.
    source_total = sum(source_counts)
    sink_total = sum(sink_counts)
    supplies = np.array(source_counts, np.int64) * sink_total
    demands = np.array(sink_counts, np.int64) * source_total
    flows = np.zeros((len(sinks), len(sources)), np.int64)
    points = len(sources) + len(sinks)
    cost = least_cost(costs, supplies, demands, flows, np.zeros((2, points)), np.empty((2, points), np.int64))
    return cost / (source_total * sink_total)
