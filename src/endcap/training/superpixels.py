"""Trains Santra's gap finder: first its two networks, then the structured SVM on their features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import coo_array
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array
from endcap.core.progress import Progress
from endcap.models.detector import EMPTY
from endcap.shelf.superpixels import Graph, best_labels, node_and_edge_features, superpixel_graph, with_constant
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.optics import photographed
from endcap.training.examples import draw_shelves, unpacked

_LAYERS = {"project": (67, 128), "graph_1": (128, 64), "graph_2": (64, 32), "branch": (128, 32), "siamese": (32, 16)}
_GAP_WEIGHT, _LAMBDA, _SVM_STEPS = 2.0, 0.01, 3000


@dataclass(frozen=True)
class LabelledGraph:
    graph: Graph
    gaps: Array


def draw_graphs(seed: int, faces: Typefaces) -> list[LabelledGraph]:
    dice, graphs = Dice(seed), []
    for shelf in draw_shelves(seed + 1_000_000, faces):  # Not those that the detector learnt from.
        assert shelf.regions is not None
        graph = superpixel_graph(photographed(unpacked(shelf.jpeg), dice))
        graphs.append(LabelledGraph(graph, graph.means(shelf.regions)[:, EMPTY] > 127))
    return graphs


class GapNetworks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.ParameterDict()
        for name, (inputs, outputs) in _LAYERS.items():
            self.weights[name] = torch.randn(inputs, outputs) / inputs**0.5
            self.weights[f"{name}_bias"] = torch.zeros(outputs)
        self.is_gap, self.are_alike = nn.Linear(32, 1), nn.Linear(16, 1)


def gap_loss(graphs: Sequence[LabelledGraph], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    assert isinstance(network, GapNetworks)
    total = torch.zeros((), device=device)
    for example in dice.choices(graphs, k=4):
        graph = example.graph
        features, adjacency, edges, gaps = (
            torch.tensor(part, device=device)
            for part in (graph.features, coo_array(graph.adjacency()).toarray(), graph.edges, example.gaps)
        )
        nodes, borders = node_and_edge_features(dict(network.weights), features, adjacency, edges)
        alike = gaps[edges[:, 0]] == gaps[edges[:, 1]]
        total = total + functional.binary_cross_entropy_with_logits(
            network.is_gap(nodes)[:, 0], gaps.float(), 1 + (_GAP_WEIGHT - 1) * gaps
        )
        total = total + functional.binary_cross_entropy_with_logits(network.are_alike(borders)[:, 0], alike.float())
    return total


def with_svm(network: nn.Module, graphs: Sequence[LabelledGraph], progress: Progress) -> dict[str, Array]:
    """All the weights. The SVM's come from subgradient descent, with a cut's cost held at 0 or more."""
    assert isinstance(network, GapNetworks)
    weights = {name: values.detach().numpy() for name, values in network.weights.items()}
    unary = torch.cat([network.is_gap.weight[0], network.is_gap.bias]).detach().numpy().astype(float)
    pairwise, dice = np.full(17, 0.01), Dice(0)
    for step in progress(range(_SVM_STEPS), "Fitting the SVM"):
        example = dice.choice(graphs)
        graph, true = example.graph, example.gaps
        nodes, borders = map(
            with_constant, node_and_edge_features(weights, graph.features, graph.adjacency(), graph.edges)
        )
        worst = best_labels(nodes @ unary + np.where(true, -_GAP_WEIGHT, 1), graph.edges, borders @ pairwise)
        true_cut, worst_cut = (labels[graph.edges[:, 0]] != labels[graph.edges[:, 1]] for labels in (true, worst))
        rate = 0.05 * (1 - step / _SVM_STEPS)
        unary -= rate * (_LAMBDA * unary + (1.0 * worst - true) @ nodes / len(nodes))
        pairwise = (pairwise - rate * (_LAMBDA * pairwise + (1.0 * true_cut - worst_cut) @ borders / len(nodes))).clip(
            0
        )
    return weights | {"unary": unary, "pairwise": pairwise}
