"""Graph folders, Louvain levels and sparse products for the PyTorch baselines."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch


@dataclass
class Graph:
    edges: np.ndarray  # (m, 2), each undirected edge once; ids are row numbers
    nodes: pd.DataFrame
    features: sp.csr_matrix | np.ndarray | None

    @property
    def adjacency(self) -> sp.csr_matrix:
        n = len(self.nodes)
        half = sp.coo_matrix((np.ones(len(self.edges), "f4"), self.edges.T), (n, n))
        return (half + half.T).tocsr()


def load(folder: Path) -> Graph:
    edges = pd.read_csv(next(folder.glob("edges.csv*"))).to_numpy()
    table = next(folder.glob("nodes.csv*"), None)
    nodes = pd.read_csv(table) if table else pd.DataFrame({"id": np.arange(edges.max() + 1)})
    features = None
    if (folder / "features.npy").exists():
        features = np.load(folder / "features.npy")
    elif (folder / "features.npz").exists():
        arrays = np.load(folder / "features.npz")
        features = sp.load_npz(folder / "features.npz") if "indptr" in arrays else arrays["features"]
    return Graph(edges, nodes, features)


def normalised(adjacency: sp.spmatrix) -> sp.csr_matrix:
    """D^-1/2 (A + I) D^-1/2."""
    looped = adjacency + sp.eye(adjacency.shape[0])
    scale = sp.diags(np.asarray(looped.sum(1)).ravel() ** -0.5)
    return (scale @ looped @ scale).tocsr()


class Levels:
    """All levels in one numbering: the graph's own nodes, then each coarser level."""

    def __init__(self, graph: Graph, seed: int = 0):
        random.seed(seed)
        n = len(graph.nodes)
        found = igraph.Graph(n=n, edges=graph.edges).community_multilevel(return_levels=True)
        members = [np.arange(n)] + [np.array(level.membership) for level in found]
        self.sizes = [int(m.max()) + 1 for m in members]
        starts = np.cumsum([0, *self.sizes])
        # The shape is (levels, n).
        self.ancestors = np.stack([m + start for m, start in zip(members, starts, strict=False)])
        self.children = []  # per coarse level: super node x node of the level below
        adjacencies = [graph.adjacency]
        for below, above, size in zip(members, members[1:], self.sizes[1:], strict=False):
            parent = np.zeros(below.max() + 1, int)
            parent[below] = above
            pool = sp.csr_matrix(
                (np.ones(len(parent)), (parent, np.arange(len(parent)))), (size, len(parent))
            )
            coarse = pool @ adjacencies[-1] @ pool.T
            coarse.setdiag(0)
            self.children.append(pool)
            adjacencies.append((coarse > 0).astype("f4"))
        self.adjacency = sp.block_diag(adjacencies).tocsr()


class Sparse:
    """A constant CSR matrix whose transpose is kept for the backward pass."""

    class _Product(torch.autograd.Function):
        @staticmethod
        def forward(
            ctx: Any, dense: torch.Tensor, matrix: torch.Tensor, transpose: torch.Tensor
        ) -> torch.Tensor:
            ctx.transpose = transpose
            return matrix @ dense

        @staticmethod
        def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
            return ctx.transpose @ gradient.contiguous(), None, None

    def __init__(self, matrix: sp.spmatrix):
        self._matrix, self._transpose = self._tensor(matrix), self._tensor(matrix.T)

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return self._Product.apply(dense, self._matrix, self._transpose)

    @staticmethod
    def _tensor(matrix: sp.spmatrix) -> torch.Tensor:
        csr = matrix.tocsr().sorted_indices()
        parts = csr.indptr.astype("i4"), csr.indices.astype("i4"), csr.data.astype("f4")
        return torch.sparse_csr_tensor(*map(torch.from_numpy, parts), csr.shape)


def weights(rows: int, columns: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(rows, columns)))


def dense_features(graph: Graph) -> torch.Tensor:
    x: Any = graph.features
    return torch.from_numpy(x.toarray() if sp.issparse(x) else x).float()


def compact_features(graph: Graph) -> Sparse | torch.Tensor:
    return Sparse(graph.features) if sp.issparse(graph.features) else dense_features(graph)
