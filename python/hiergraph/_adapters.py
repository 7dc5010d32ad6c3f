"""Other libraries' graphs as tables. None of those libraries is imported."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hiergraph import _core
from hiergraph._arrow import convert_arrow
from hiergraph._inputs import Columns, is_pandas, is_sparse, spell, to_numpy
from hiergraph._labels import label_column

Parts = dict[str, Any]  # keywords of Graph


def by_column(rows: Iterable[Mapping[Any, Any]]) -> Columns:
    listed = list(rows)
    return {
        name: [row.get(name) for row in listed] for name in {name: None for row in listed for name in row}
    }


def are_vectors(values: list[Any]) -> bool:
    if not all(isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1 for value in values):
        return False
    return len(set(map(len, values))) == 1 and all(np.asarray(value).dtype.kind in "biuf" for value in values)


def mirrored(edges: Columns) -> Columns:
    """With the reverse of each row too."""
    swapped = edges | {"source": edges["target"], "target": edges["source"]}
    if "source_type" in edges and "target_type" in edges:
        swapped |= {"source_type": edges["target_type"], "target_type": edges["source_type"]}
    return {name: [*values, *swapped[name]] for name, values in edges.items()}


def joined(fixed: Columns, attributes: Columns) -> Columns:
    return fixed | {
        f"{name} attribute" if name in fixed else name: values for name, values in attributes.items()
    }


def from_attributes(
    ids: list[Any], nodes: Columns, ends: list[Any], edges: Columns, undirected: bool, label: Any
) -> Parts:
    """Attributes that hold vectors make the feature matrix, and a missing weight is 1."""
    if len(set(map(spell, ids))) < len(ids):
        raise _core.InputError("two nodes have the same id as text, as 1 and '1' do; rename one")
    vectors = sorted(
        (name for name, values in nodes.items() if name not in ("label", label) and are_vectors(values)),
        key=str,
    )
    blocks = [np.array([to_numpy(vector) for vector in nodes.pop(name)], np.float32) for name in vectors]
    if "weight" in edges:
        edges["weight"] = [1 if weight is None else weight for weight in edges["weight"]]
    for name in {"label", label} & set(nodes):
        nodes[name] = label_column(nodes[name])
    return {
        "edges": joined({"source": [end[0] for end in ends], "target": [end[1] for end in ends]}, edges),
        "nodes": joined({"id": ids}, nodes),
        "features": np.hstack(blocks) if blocks else None,
        "sides": 1,
        "undirected": undirected,
    }


def orient_by_type(pairs: list[Any], types: Mapping[Any, Any]) -> list[Any]:
    """Orders the endpoints of undirected edges, so that the source has the earlier type in `types`."""
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(map(spell, types.values())))}
    return [sorted(pair, key=lambda node: ranks[spell(types[node])]) for pair in pairs]


def from_networkx(graph: Any, options: Mapping[str, Any]) -> Parts:
    """The keys of a multigraph are its relations if they are strings that repeat."""
    edges = list(graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True))
    attributes = by_column(edge[-1] for edge in edges)
    keys = {edge[2] for edge in edges} if graph.is_multigraph() else set()
    has_relation = not {"relation", "edge_type", "type"}.isdisjoint(attributes)
    if not has_relation and 1 < len(keys) < len(edges) and all(isinstance(key, str) for key in keys):
        attributes["relation"] = [edge[2] for edge in edges]
    pairs = [edge[:2] for edge in edges]
    types = {node: row.get(options.get("node_type") or "type") for node, row in graph.nodes.items()}
    if not graph.is_directed() and len(set(map(spell, types.values()))) > 1:
        pairs = orient_by_type(pairs, types)
    return from_attributes(
        list(graph),
        by_column(graph.nodes.values()),
        pairs,
        attributes,
        not graph.is_directed(),
        options.get("label"),
    )


def from_igraph(graph: Any, options: Mapping[str, Any]) -> Parts:
    nodes = {name: graph.vs[name] for name in graph.vs.attributes()}
    named = "name" in nodes and len(set(nodes["name"]) - {None}) == graph.vcount()
    ids = nodes.pop("name") if named else list(range(graph.vcount()))
    return from_attributes(
        ids,
        nodes,
        [(ids[source], ids[target]) for source, target in graph.get_edgelist()],
        {name: graph.es[name] for name in graph.es.attributes()},
        not graph.is_directed(),
        options.get("label"),
    )


def from_scipy(matrix: Any, options: Mapping[str, Any]) -> Parts:
    matrix = matrix if is_sparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2:
        raise _core.InputError(
            f"an adjacency matrix needs two dimensions, and this one has the shape {matrix.shape}"
        )
    if is_sparse(matrix):
        entries = matrix.tocoo()
        kept = entries.data != 0
        sources, targets, weights = entries.row[kept], entries.col[kept], entries.data[kept]
    else:
        sources, targets = np.nonzero(matrix)
        weights = matrix[sources, targets]
    edges = {"source": sources, "target": targets, "weight": weights * 1}
    rows, columns = matrix.shape
    if rows == columns and options.get("sides") != 2:
        return {"edges": edges, "nodes": {"id": np.arange(rows)}, "sides": 1}
    nodes = {"id": np.r_[:rows, :columns], "side": np.repeat(["source", "target"], [rows, columns])}
    return {"edges": edges, "nodes": nodes, "sides": 2}


def split_column(data: Any) -> Any:
    """From masks or lists of nodes; of several splits, the first."""
    split = np.full(data.num_nodes, "", "U5")
    for part in ("train", "val", "test"):
        if (mask := getattr(data, f"{part}_mask", None)) is not None:
            rows = to_numpy(mask)
            rows = rows if rows.ndim == 1 else rows[:, 0]
            split[rows.astype(bool) if len(rows) == data.num_nodes and rows.max() <= 1 else rows] = part
    return split


def pyg_edges(data: Any) -> Any:
    if getattr(data, "adj_t", None) is not None and data.edge_index is None:
        raise TypeError("the graph holds adj_t in place of edge_index; pass it without ToSparseTensor")
    ends = np.empty((2, 0), np.int64) if data.edge_index is None else to_numpy(data.edge_index)
    if ends.size and not 0 <= ends.min() <= ends.max() < data.num_nodes:
        raise _core.InputError(f"edge_index reaches past the graph's {data.num_nodes} nodes")
    return ends


def make_edge_attr_columns(edge_attr: Any, edge_count: int) -> Columns:
    if len(edge_attr) != edge_count:
        raise _core.InputError(f"edge_attr has {len(edge_attr):,} rows for {edge_count:,} edges")
    columns = edge_attr[None] if edge_attr.ndim == 1 else edge_attr.T
    return {f"edge_attr[{index}]": column for index, column in enumerate(columns)}


def concatenate_columns(tables: list[Columns], fill_values: Mapping[str, Any]) -> Columns:
    """Stacks tables. A column that a table lacks has its value in `fill_values`, or else is missing."""
    columns: Columns = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        blocks = [np.asarray(table[name]) if name in table else None for table in tables]
        is_numeric = all(block is None or block.dtype.kind in "iuf" for block in blocks)
        fill_value = fill_values.get(name, np.nan if is_numeric and name != "label" else None)
        columns[name] = np.concatenate(
            [
                np.full(len(next(iter(table.values()))), fill_value) if block is None else block
                for table, block in zip(tables, blocks, strict=True)
            ]
        )
    return columns


def read_hetero_relation(data: Any, edge_type: tuple[str, str, str], name: str) -> Columns:
    store, (source_type, _, target_type) = data[edge_type], edge_type
    if getattr(store, "edge_index", None) is None:
        raise TypeError(f"{edge_type} has no edge_index; pass the graph without ToSparseTensor")
    ends = to_numpy(store.edge_index)
    for ids, node_type in zip(ends, (source_type, target_type), strict=True):
        if node_type not in data.node_types:
            raise _core.InputError(f"{edge_type} names the node type {node_type!r}, which the graph lacks")
        node_count = data[node_type].num_nodes
        if ids.size and not 0 <= ids.min() <= ids.max() < node_count:
            raise _core.InputError(
                f"edge_index of {edge_type} reaches past the {node_count} nodes of type {node_type!r}"
            )
    constants = {"source_type": source_type, "target_type": target_type, "relation": name}
    edges = {"source": ends[0], "target": ends[1]}
    edges |= {column: np.full(ends.shape[1], value, object) for column, value in constants.items()}
    if (weights := getattr(store, "edge_weight", None)) is not None:
        edges["weight"] = to_numpy(weights)
    if (edge_attr := getattr(store, "edge_attr", None)) is not None:
        edges |= make_edge_attr_columns(to_numpy(edge_attr), ends.shape[1])
    return edges


def from_hetero_data(data: Any) -> Parts:
    """Omits the relations "rev_NAME" of ToUndirected, since each relation passes messages both ways."""
    tables, features = [], {}
    for node_type in data.node_types:
        store = data[node_type]
        if getattr(store, "num_nodes", None) is None:
            raise _core.InputError(f"the node type {node_type!r} has neither x nor num_nodes")
        types = np.full(store.num_nodes, node_type, object)
        tables.append({"id": np.arange(store.num_nodes), "type": types, "split": split_column(store)})
        if (labels := getattr(store, "y", None)) is not None:
            tables[-1]["label"] = label_column(labels)
            if len(tables[-1]["label"]) != store.num_nodes:
                raise _core.InputError(
                    f"y of {node_type!r} has {len(labels):,} rows for {store.num_nodes:,} nodes"
                )
        if getattr(store, "x", None) is not None:
            features[node_type] = to_numpy(store.x)
    edge_types = [
        (source, name, target)
        for source, name, target in data.edge_types
        if not (name.startswith("rev_") and (target, name[4:], source) in data.edge_types)
    ]
    names = [name for _, name, _ in edge_types]
    relations = [
        read_hetero_relation(data, edge_type, name if names.count(name) == 1 else "__".join(edge_type))
        for edge_type, name in zip(edge_types, names, strict=True)
    ]
    return {
        "edges": concatenate_columns(relations, {"weight": 1}) or {"source": [], "target": []},
        "nodes": concatenate_columns(tables, {}),
        "features": features or None,
        "node_type": "type",
    } | ({"edge_type": "relation"} if relations else {})


def from_pyg(data: Any, _options: Mapping[str, Any]) -> Parts:
    """Of one Data or HeteroData, or of a list, Batch or data set of Data."""
    if hasattr(data, "node_types"):
        return from_hetero_data(data)
    single = hasattr(data, "num_nodes") and not hasattr(data, "len")
    graphs = data.to_data_list() if hasattr(data, "to_data_list") else [data] if single else list(data)
    if not graphs or not all(hasattr(graph, "edge_index") for graph in graphs):
        raise TypeError(f"a PyG Data, Batch or data set is needed, not {type(data).__name__}")

    def gathered(name: str) -> Any:
        parts = [getattr(graph, name, None) for graph in graphs]
        lacking = [number for number, part in enumerate(parts) if part is None]
        if 0 < len(lacking) < len(parts):
            raise _core.InputError(
                f"graph {lacking[0]} has no {name}, and others have; NaN is a missing label"
            )
        return None if lacking else np.concatenate([np.atleast_1d(to_numpy(part)) for part in parts])

    sizes = [graph.num_nodes for graph in graphs]
    starts = np.cumsum([0, *sizes])
    ends = np.hstack([pyg_edges(graph) + start for graph, start in zip(graphs, starts, strict=False)])
    edges = {"source": ends[0], "target": ends[1]}
    nodes = {"id": np.arange(starts[-1]), "split": np.concatenate([split_column(graph) for graph in graphs])}
    parts = {"edges": edges, "nodes": nodes, "features": gathered("x"), "sides": 1}
    if (weights := gathered("edge_weight")) is not None:
        edges["weight"] = weights
    if (edge_attr := gathered("edge_attr")) is not None:
        edges |= make_edge_attr_columns(edge_attr, ends.shape[1])
    labels = gathered("y")
    of_graphs = labels is not None and len(labels) == len(graphs) != starts[-1]
    if len(graphs) > 1 or of_graphs:
        nodes["graph"] = np.repeat(np.arange(len(graphs)), sizes)
        parts["graphs"] = {"graph": np.arange(len(graphs))}
    if labels is not None:
        parts["graphs" if of_graphs else "nodes"]["label"] = label_column(labels, of_graphs)
    return parts


def from_adjacency_frame(frame: Any) -> Parts:
    parts, names = from_scipy(frame.to_numpy(na_value=0), {}), to_numpy(frame.index.tolist())
    parts["edges"] |= {end: names[parts["edges"][end]] for end in ("source", "target")}
    return parts | {"nodes": {"id": names}}


def adapt(graph: Any, options: Mapping[str, Any]) -> Parts:
    """The parts of any of those graphs. Anything else is taken as edges."""
    graph = convert_arrow(graph)
    graph = convert_arrow(list(graph)) if isinstance(graph, Iterator) else graph
    first = graph[0] if isinstance(graph, list) and graph else graph
    if hasattr(graph, "is_multigraph"):
        return from_networkx(graph, options)
    if hasattr(graph, "get_edgelist"):
        return from_igraph(graph, options)
    if is_sparse(graph):
        return from_scipy(graph, options)
    is_hetero_data = hasattr(type(graph), "node_types") or "edge_types" in getattr(graph, "__dict__", ())
    if is_hetero_data or any(base.__module__.startswith("torch_geometric") for base in type(first).__mro__):
        return from_pyg(graph, options)
    if is_pandas(graph) and graph.ndim == 2 and len(graph) > 3 and graph.index.equals(graph.columns):
        return from_adjacency_frame(graph)
    return {"edges": graph}
