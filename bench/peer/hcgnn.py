"""Two-layer HC-GNN (design/methods.md), once from PyG's layers and once tuned by hand."""

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from graph import Graph, Levels, Sparse, compact_features, dense_features, normalised, weights
from torch import nn
from torch_geometric.nn import GATConv, GCNConv
from torch_geometric.utils import scatter


class Stock(nn.Module):
    """What a PyG user would write."""

    def __init__(self, graph: Graph, width: int):
        super().__init__()
        levels, x = Levels(graph), dense_features(graph)
        self.sizes = levels.sizes
        self.x = F.pad(x, (0, 0, 0, sum(self.sizes[1:])))
        self.within = nn.ModuleList(GCNConv(d, width, cached=True) for d in (x.shape[1], width))
        self.down = nn.ModuleList(GATConv(width, width) for _ in range(2))
        self.edges = torch.from_numpy(np.stack(levels.adjacency.nonzero())).long()
        above = torch.from_numpy(levels.ancestors[1:])
        self.down_edges = torch.stack([above.flatten(), torch.arange(len(x)).repeat(len(above))])
        self.parents = [torch.from_numpy(c.T.tocsr().indices).long() for c in levels.children]
        self.counts = [torch.bincount(p)[:, None] + 1 for p in self.parents]

    def forward(self) -> torch.Tensor:
        h = self.x
        for layer in range(2):
            a = list(h.split(self.sizes))
            for t, (parent, count) in enumerate(zip(self.parents, self.counts, strict=False)):
                a[t + 1] = (scatter(a[t], parent, 0, self.sizes[t + 1]) + a[t + 1]) / count
            h = self.down[layer](self.within[layer](torch.cat(a), self.edges), self.down_edges)
            h = h.relu() if layer == 0 else h
        return F.normalize(h[: self.sizes[0]])


class Tuned(nn.Module):
    """The same function with sparse features, CSR products and no per-edge tensors."""

    def __init__(self, graph: Graph, width: int):
        super().__init__()
        levels = Levels(graph)
        self.n, total = levels.sizes[0], sum(levels.sizes)
        self.x = compact_features(graph)
        rows, start = [sp.eye(self.n, total)], self.n
        for pool in levels.children:
            mean = sp.diags(1 / (np.asarray(pool.sum(1)).ravel() + 1))
            rows.append(mean @ (pool @ rows[-1] + sp.eye(pool.shape[0], total, start)))
            start += pool.shape[0]
        up = sp.vstack(rows).tocsr()
        self.up = [Sparse(up[:, : self.n]), Sparse(up)]
        self.adjacency = Sparse(normalised(levels.adjacency))
        self.ancestors = torch.from_numpy(levels.ancestors)
        self.bags = self.ancestors.T.contiguous()
        self.within = nn.ParameterList(weights(d, width) for d in (graph.features.shape[1], width))
        self.down = nn.ParameterList(weights(width, width) for _ in range(2))
        self.score = nn.ParameterList(weights(width, 2) for _ in range(2))
        self.bias = nn.ParameterList(torch.zeros(width) for _ in range(4))

    def _attend(self, b: torch.Tensor, score: torch.Tensor) -> torch.Tensor:
        s = b @ score
        source = s[:, 0].index_select(0, self.ancestors.view(-1)).view(self.ancestors.shape)
        alpha = F.leaky_relu(source + s[: self.n, 1], 0.2).softmax(0)
        if self.n > 100_000:  # each form is the faster one on its side of this size
            return F.embedding_bag(self.bags, b, per_sample_weights=alpha.T.contiguous(), mode="sum")
        out = alpha[0, :, None] * b[: self.n]
        for weight, ancestor in zip(alpha[1:], self.ancestors[1:], strict=False):
            out = torch.addcmul(out, weight[:, None], b.index_select(0, ancestor))
        return out

    def forward(self) -> torch.Tensor:
        h = self.x
        for layer in range(2):
            a = self.up[layer] @ (h @ self.within[layer])
            b = (self.adjacency @ a + self.bias[layer]) @ self.down[layer]
            h = self._attend(b, self.score[layer])
            if layer == 0:
                h = (torch.cat([h, b[self.n :]]) + self.bias[2]).relu_()
        return F.normalize(h + self.bias[3])
