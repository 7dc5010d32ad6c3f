"""UHGR on one graph (design/methods.md), with a dense adjacency as PyG's DiffPool needs, or a sparse one."""

import math

import torch
import torch.nn.functional as F
from graph import Graph, Sparse, compact_features, dense_features, normalised, weights
from torch import nn


def dense_normalised(adjacency: torch.Tensor) -> torch.Tensor:
    looped = adjacency + torch.eye(len(adjacency))
    scale = looped.sum(1).rsqrt()
    return looped * scale[:, None] * scale


class Uhgr(nn.Module):
    def __init__(self, graph: Graph, width: int, sparse: bool, ratio: float = 0.1):
        super().__init__()
        self.n = len(graph.nodes)
        hold = Sparse if sparse else lambda matrix: torch.from_numpy(matrix.toarray()).float()
        self.x = compact_features(graph) if sparse else dense_features(graph)
        self.adjacency, self.smooth = hold(graph.adjacency), hold(normalised(graph.adjacency))
        first = math.ceil(ratio * self.n)
        self.encoder, self.bias = weights(graph.features.shape[1], width), nn.Parameter(torch.zeros(width))
        self.assign = nn.ParameterList([weights(width, first), weights(width, math.ceil(ratio * first))])
        self.coarse = nn.ParameterList(weights(width, width) for _ in range(3))
        self.activation = nn.ModuleList(nn.PReLU() for _ in range(4))
        self.norm = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(3))
        self.bilinear = weights(3 * width, width)

    def encode(self, projected: torch.Tensor) -> torch.Tensor:
        return self.activation[0](self.smooth @ projected + self.bias)

    def summary(self, h: torch.Tensor) -> torch.Tensor:
        s = ((self.smooth @ h) @ self.assign[0]).softmax(1)
        x, smooth = s.T @ h, dense_normalised(s.T @ (self.adjacency @ s))
        for weight, activation, norm in zip(self.coarse, self.activation[1:], self.norm, strict=False):
            x = norm(activation(smooth @ (x @ weight)))
        top = (smooth @ (x @ self.assign[1])).softmax(1).T @ x
        return torch.cat([level.amax(0) for level in (h, x, top)])

    def forward(self) -> torch.Tensor:
        """The loss: real rows against rows encoded from shuffled features."""
        projected = self.x @ self.encoder
        real, shuffled = (
            self.encode(projected),
            self.encode(projected.index_select(0, torch.randperm(self.n))),
        )
        context = self.summary(real).sigmoid() @ self.bilinear
        return F.softplus(-(real @ context)).mean() + F.softplus(shuffled @ context).mean()
