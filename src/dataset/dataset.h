#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataset/node_features.h"
#include "graph/graph.h"

namespace hiergraph {

enum class Part : std::uint8_t { kUnassigned, kTrain, kValidation, kTest };

enum class ColumnRole : std::uint8_t {
  kFeature,
  kUnused,
  kIgnored,
  kId,
  kLabel,
  kSplit,
  kGraph,
  kGroup,
  kSide,
  kType,  // of a node, or of an edge's endpoint
  kRelation,
  kTime,
  kSource,
  kTarget,
  kWeight,
  kEdgeIndicator,  // says whether a row is an edge
  kUnusedTime,     // holds the times of edges, but --time names another column
};

// Returns the name of `role` in the output of `inspect`.
std::string get_role_name(ColumnRole role);

// What became of one column of the input.
struct ColumnUse {
  std::string table, column;
  ColumnRole role;
};

// Labels as they were written; several for one node are joined by ';'.
struct LabelText {
  std::string source{};  // "nodes.csv"
  char delimiter = ',';
  Strings of_node{};  // empty if there are no labels at all
  std::vector<Index> lines{};
  LabelType type = LabelType::kInferred;  // as the file format declares it
  bool is_declared_text = false;

  std::string_view operator[](NodeId v) const { return of_node.empty() ? std::string_view() : of_node[v]; }
};

// An index into `Dataset::node_sets`. Set 0 holds the nodes that have no type.
using NodeType = std::uint16_t;

// The two parts of a bipartite graph.
enum class Side : NodeType { kUnknown, kSource, kTarget };

struct Dataset;
struct DatabaseSchema;

// The nodes of one type. A bipartite graph without named types has the types "source" and "target".
struct NodeSet {
  std::string name{};
  std::string key_suffix{};     // distinguishes these nodes from those of other types with the same ids
  std::vector<NodeId> nodes{};  // ascending
  // With named types: `nodes` as a dataset of their own, without edges. It holds their feature columns and
  // their feature matrix.
  std::shared_ptr<const Dataset> rows{};
};

struct TimedEdge {
  NodeId source, target;
  double time;  // negative infinity for a row without a time
  double weight;
};

// The merged edges of all relations, from the nodes of `source_type` to those of `target_type`.
struct EdgeSet {
  NodeType source_type = 0, target_type = 0;
  bool is_weighted = false;
  Merging merging{};

  // Sources x targets, with `--directed`. Otherwise the edges are in `Dataset::graph` alone.
  std::optional<SparseMatrix> arcs{};
  Matrix degrees{};  // with `arcs`: the numbers of rows out of and into each node, and their total weights
  MergeCounts merge_counts{};
  std::vector<TimedEdge> rows{};  // only with `--time`; see `sort_edge_rows` for their order

  bool is_directed() const { return arcs.has_value(); }
  bool is_bipartite() const { return source_type != target_type; }
};

// One type of edge. An endpoint type is 0 if the nodes have no types, or if the edges differ in it.
struct Relation {
  std::string name{};
  NodeType source_type = 0, target_type = 0;
};

// The rows of the edge table that are edges, with their direction, repeats and self-loops. They are sorted by
// source, target, relation and then their cells, so that no result depends on the order of the file.
struct EdgeRecords {
  std::vector<NodeId> sources{}, targets{};
  std::vector<NodeId> relations{};  // indices into `Dataset::relations`; empty if that is
  std::vector<float> weights{};     // the magnitudes; empty if the table has none
  std::vector<char> is_negative{};  // by its weight or by a column of signs; empty if no record is
  // The records as a dataset of their own, with a node for each and no edges. It holds their feature columns,
  // labels, split and times, and its `output_order` is that of the file. Null if there are no records.
  std::shared_ptr<const Dataset> rows{};

  Index size() const { return std::ssize(sources); }
};

// Pairs of a node and a time, for which labels are given or predictions are requested.
struct DatedQueries {
  std::vector<NodeId> nodes{};
  // The queries as a dataset of their own, with a node for each and no edges. It holds their labels, split
  // and times, and its `output_order` is that of the file. Null if there are no queries.
  std::shared_ptr<const Dataset> rows{};
};

// Everything that was read. The nodes of all types are numbered together in the order of their sorted keys,
// so that no result depends on the order of rows.
struct Dataset : std::enable_shared_from_this<Dataset> {
  std::string name;
  std::vector<std::string> files;      // that it was read from
  std::string_view row_name = "node";  // or "graph"
  std::vector<ColumnUse> columns;

  Strings ids;
  Strings id_scopes;  // the name of each node's graph if each graph has ids of its own, and otherwise empty
  std::vector<NodeId> output_order;
  std::vector<NodeSet> node_sets{NodeSet()};
  std::vector<NodeType> node_types;    // of each node
  bool has_named_types = false;        // from the input, and not only "source" and "target"
  std::vector<NodeId> indices_in_set;  // with named types: each node's index in the `nodes` of its set
  std::vector<Side> sides;             // of each node; empty unless the graph is bipartite
  NodeFeatures features;               // with named types, only the matrix that has rows for all types
  LabelText labels;
  std::vector<Part> split;  // empty if none was given
  std::vector<NodeId>
      split_groups;  // with `--group`: the nodes with the same value stay in one part of a split
  std::vector<double> node_times;  // with `--time`; NaN for a missing value

  EdgeSet edge_set;
  Graph graph;  // its edges, without direction
  // Sorted by name. Without a column of relations, each pair of node types is one. Empty if there are no
  // types.
  std::vector<Relation> relations;
  // Empty unless there are relations, or the edge table has feature, label or split columns.
  EdgeRecords records;

  DatedQueries queries;
  // Null unless the data is a database. Each table is then a node set, and each foreign key a relation whose
  // records lead from the referencing rows to the referenced ones.
  std::shared_ptr<const DatabaseSchema> schema;

  Partition graphs;  // of a collection; no groups for one graph
  // The graphs as a data set of their own, with a node for each, which holds their names, labels and split.
  std::shared_ptr<const Dataset> per_graph;

  NodeId node_count() const { return graph.rows(); }
  Index edge_count() const { return get_adjacency().entries() / (edges().is_directed() ? 1 : 2); }
  bool is_collection() const { return graphs.count > 1; }
  bool has_scoped_ids() const { return !id_scopes.empty(); }
  std::string_view id(NodeId v) const { return ids[v]; }
  const NodeSet& get_node_set(NodeId v) const { return node_sets[node_types[v]]; }

  const EdgeSet& edges() const { return edge_set; }
  // Returns its arcs if it is directed, and otherwise `graph`.
  const SparseMatrix& get_adjacency() const { return edges().is_directed() ? *edges().arcs : graph; }

  // Sets `node_types`, and from it the nodes of each of `node_sets` and `indices_in_set`.
  void set_node_types(std::vector<NodeType> types);

  // A key identifies a node in a model file and in random streams. It is the id, then a zero byte and the
  // scope if there is one, and then the suffix of the node set.
  std::string make_key(NodeId v) const;
  Strings make_keys() const;
};

// Returns a dataset that has a node for each of `ids`, and no edges.
Dataset make_row_dataset(std::string name, std::string_view row_name, Strings ids);

// Returns, for each node set of a dataset with named types, the indices in that set of its nodes among
// `nodes`.
std::vector<std::vector<NodeId>> group_by_type(const Dataset& data, std::span<const NodeId> nodes);

// Takes the matrix rows of these nodes, and the rows between them, out of the resident set.
void release_pages(const Dataset& data, std::span<const NodeId> nodes);

}  // namespace hiergraph
