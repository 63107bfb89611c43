"""Santra's gap finder: superpixels, graph convolution, Siamese edge features and a structured SVM."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import scaled, shrunk, stretched
from endcap.models.detector import STRIDE, run_detector, shipped_detector
from endcap.models.runtime import WEIGHTS
from endcap.shelf.slic import slic

SHIPPED = WEIGHTS / "superpixels.npz"
_SIDE = 18
"""Of a superpixel, in a picture whose packs are the size that the detector sees best."""
_CAPACITY_STEPS = 1000


@dataclass(frozen=True)
class Graph:
    labels: Array
    """Each pixel's superpixel, at half the picture's size."""
    features: Array
    edges: Array
    """n x 2: the superpixels that share a border."""

    def means(self, values: Array) -> Array:
        """Of a picture, inside each superpixel."""
        return _means(self.labels, values)

    def adjacency(self) -> Any:
        """With self loops, scaled by the root of each end's degree."""
        count = len(self.features)
        links = coo_array((np.ones(len(self.edges), np.float32), tuple(self.edges.T)), shape=(count, count))
        looped = links + links.T + eye_array(count, dtype=np.float32)
        scale = diags_array(looped.sum(1) ** -0.5)
        return scale @ looped @ scale


def superpixel_graph(pixels: Pixels) -> Graph:
    half = scaled(pixels, 0.5)
    labels = slic(half, _SIDE // 2)
    pairs = np.vstack(
        [
            np.column_stack([a.ravel(), b.ravel()])
            for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))
        ]
    )
    edges = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    maps = run_detector(shipped_detector(), pixels).features
    y, x = (np.indices(labels.shape) * 2 // STRIDE).reshape(2, -1)
    cells = np.ravel_multi_index((y, x), maps.shape[:2], mode="clip")
    return Graph(labels, np.hstack([_pooled(labels, cells, maps), _means(labels, half) / 64]).astype(np.float32), edges)


def node_and_edge_features(weights: Mapping[str, Any], features: Any, adjacency: Any, edges: Any) -> tuple[Any, Any]:
    """Written for NumPy and PyTorch alike."""

    def layer(name: str, values: Any) -> Any:
        return (values @ weights[name] + weights[f"{name}_bias"]).clip(0)

    start = layer("project", features)
    branch = layer("branch", start)
    nodes = layer("graph_2", adjacency @ layer("graph_1", adjacency @ start))
    return nodes, layer("siamese", abs(branch[edges[:, 0]] - branch[edges[:, 1]]))


def best_labels(gains: Array, edges: Array, costs: Array) -> Array:
    """The gap nodes that maximise their gains less the costs of the edges cut, exactly, by a graph cut."""
    count = len(gains)
    source, sink, nodes = np.full(count, count), np.full(count, count + 1), np.arange(count)
    starts, ends = np.concatenate([source, nodes, *edges.T]), np.concatenate([nodes, sink, *edges.T[::-1]])
    capacities = (np.concatenate([gains, -gains, costs, costs]).clip(0, 100) * _CAPACITY_STEPS).astype(np.int32)
    network = csr_array((capacities, (starts, ends)), shape=(count + 2, count + 2))
    spare = csr_array(network - maximum_flow(network, count, count + 1).flow)
    spare.eliminate_zeros()
    return np.isin(nodes, breadth_first_order(spare, count, return_predecessors=False))


def with_constant(features: Array) -> Array:
    return np.column_stack([features, np.ones(len(features))])


def gap_mask(pixels: Pixels) -> Array:
    """1 for a gap and 0 elsewhere, at half the picture's size."""
    weights, graph = _shipped(), superpixel_graph(shrunk(pixels, 1600))
    nodes, edges = node_and_edge_features(weights, graph.features, graph.adjacency(), graph.edges)
    gaps = best_labels(with_constant(nodes) @ weights["unary"], graph.edges, with_constant(edges) @ weights["pairwise"])
    return np.asarray(gaps[graph.labels], np.float32)


@cache
def _shipped() -> dict[str, Array]:
    return {name: weights.astype(np.float32) for name, weights in np.load(SHIPPED).items()}


def _means(labels: Array, picture: Array) -> Array:
    return _pooled(labels, np.arange(labels.size), stretched(picture, *labels.shape[::-1]).reshape(*labels.shape, -1))


def _pooled(labels: Array, cells: Array, maps: Array) -> Array:
    """`cells` says which cell of the maps each pixel lies in."""
    flat = maps.reshape(-1, maps.shape[2]).astype(np.float32)
    members = csr_array(
        (np.ones(labels.size, np.float32), (labels.ravel(), cells)), shape=(labels.max() + 1, len(flat))
    )
    return np.asarray(members @ flat / members.sum(1).clip(1)[:, None])
