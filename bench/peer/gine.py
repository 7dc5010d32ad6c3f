"""Seconds per training epoch of PyG's GINE on a multi-graph dataset in the OGB layout, as JSON.

The batches are collated once, before the clock starts. It times `--batches` of them, and scales that to the
nodes of the whole training split. The model is the usual one: a sum of embeddings for the codes of each atom
and bond, residual GINE layers with a two-layer MLP and batch norm, a mean readout and an MLP head.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

warnings.filterwarnings("ignore")

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import torch  # noqa: E402
from torch import nn  # noqa: E402
from torch_geometric.data import Batch, Data  # noqa: E402
from torch_geometric.nn import GINEConv, global_mean_pool  # noqa: E402

MAX_CODE = 128


class CodeEncoder(nn.Module):
    def __init__(self, column_count: int, width: int) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(column_count * MAX_CODE, width, mode="sum")
        self.offsets = torch.arange(column_count) * MAX_CODE

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        return self.table(codes + self.offsets)


class Gine(nn.Module):
    def __init__(self, example: Batch, width: int, layer_count: int) -> None:
        super().__init__()
        self.atoms = CodeEncoder(example.x.shape[1], width)
        self.bonds = CodeEncoder(example.edge_attr.shape[1], width)
        self.layers = nn.ModuleList(
            GINEConv(nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)))
            for _ in range(layer_count)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(layer_count))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, example.y.shape[1]))

    def forward(self, batch: Batch) -> torch.Tensor:
        h, bonds = self.atoms(batch.x), self.bonds(batch.edge_attr)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            h = h + norm(layer(h, batch.edge_index, bonds)).relu()
        return self.head(global_mean_pool(h, batch.batch, batch.num_graphs))


def load_batches(directory: Path, batch_count: int, batch_size: int) -> tuple[list[Batch], int]:
    """Returns random batches of the training split, and the number of nodes in all of that split."""

    def read_array(path: Path) -> torch.Tensor:
        return torch.tensor(pd.read_csv(path, header=None).to_numpy())

    names = ("node-feat", "edge", "edge-feat", "graph-label", "num-node-list", "num-edge-list")
    atoms, edges, bonds, labels, node_counts, edge_counts = (
        read_array(directory / "raw" / f"{name}.csv.gz") for name in names
    )
    training = read_array(next(directory.glob("split/*/train.csv.gz")))[:, 0].numpy()
    atoms_of = atoms.split(node_counts[:, 0].tolist())
    edges_of, bonds_of = (rows.split(edge_counts[:, 0].tolist()) for rows in (edges, bonds))
    graphs = [
        Data(
            x=atoms_of[g],
            edge_index=torch.cat([edges_of[g], edges_of[g].flip(1)]).T,
            edge_attr=bonds_of[g].repeat(2, 1),
            y=labels[g : g + 1].float(),
        )
        for g in np.random.default_rng(0).permutation(training)[: batch_count * batch_size]
    ]
    batches = [Batch.from_data_list(graphs[i : i + batch_size]) for i in range(0, len(graphs), batch_size)]
    return batches, int(node_counts[training].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--batch-graphs", type=int, default=32)
    parser.add_argument("--batches", type=int, default=40)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    batches, node_count = load_batches(args.directory, args.batches, args.batch_graphs)
    model = Gine(batches[0], args.width, args.layers)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=True)

    def run_steps(steps: list[Batch]) -> None:
        for batch in steps:
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(batch), batch.y).backward()
            optimizer.step()

    run_steps(batches[:5])
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    run_steps(batches)
    scale = node_count / sum(batch.num_nodes for batch in batches)
    seconds = {"wall": time.perf_counter() - wall_start, "cpu": time.process_time() - cpu_start}
    print(json.dumps({f"epoch_{clock}_seconds": round(scale * value, 2) for clock, value in seconds.items()}))


if __name__ == "__main__":
    main()
