#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/interner.h"
#include "io/formats/formats.h"

namespace hiergraph {

using FieldSpan = std::span<const std::string_view>;

// A table whose rows name their own columns, as the elements of a graph file do.
class TableBuilder {
 public:
  // The `fixed` columns come first, and no attribute takes their names.
  TableBuilder(const File& file, std::vector<std::string> fixed);

  void add_row(Index line, std::initializer_list<std::string_view> fixed);

  // Of the last row; only its first value counts.
  void set(std::string_view attribute, std::string_view value);

  // For the rows that do not set it.
  void set_default(std::string_view attribute, std::string_view value);

  void declare_text(std::string_view attribute) { texts_.emplace(attribute); }

  Index rows() const { return table_.rows(); }
  Table finish();

 private:
  NodeId column_of(std::string_view attribute);
  void fill(NodeId column, Index rows);

  Table table_;
  NodeId fixed_count_;
  Index spare_cells_;
  Interner attributes_;
  std::map<NodeId, std::string> defaults_;
  std::set<std::string, std::less<>> texts_;
};

class GraphTables {
 public:
  explicit GraphTables(const GraphFile& input);

  void add_edge(Index line, std::string_view source, std::string_view target, bool directed);

  // A node's caption is its label if captions repeat, and otherwise its name.
  void set_caption(std::string_view caption);

  // For a file that says so only after its edges.
  void make_all_directed() { undirected_.clear(); }

  RawData finish();

  TableBuilder nodes, edges;

 private:
  const GraphFile& input_;
  std::vector<NodeId> undirected_;  // rows, with `--directed`
};

// Adds the reverse of these rows of an edge table, except of self-loops.
void add_reverses(Table& edges, std::span<const NodeId> rows);

// Makes the nodes' captions their ids, if each has one of its own.
void name_nodes_by_captions(RawData& raw);

// Tells the line of ever later places in a text.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text) : text_(text) {}

  Index at(Index offset);

 private:
  std::string_view text_;
  Index offset_ = 0, line_ = 1;
};

}  // namespace hiergraph
