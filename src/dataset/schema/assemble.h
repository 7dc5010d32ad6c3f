#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "core/config.h"
#include "core/reporter.h"
#include "dataset/dataset.h"

namespace hiergraph {

inline constexpr std::string_view kDeclaredTypeColumn = "node_type";

// The feature matrix of one node type.
struct TypeMatrix {
  std::string type, file_name;
  FeatureMatrix matrix{};
};

// What readers make of any input.
struct RawData {
  std::string name{};
  Table edges{};
  std::optional<Table> nodes{}, labels{}, graphs{}, graph_labels{};
  FeatureMatrix matrix{};
  std::string matrix_name{};
  std::vector<TypeMatrix> type_matrices{};
  bool has_declared_types = false;              // by --nodes TYPE=FILE, in the column kDeclaredTypeColumn
  std::array<std::string, 2> endpoint_types{};  // of all sources and of all targets, or empty
  // A saved model selects its features by name, so no column is left out because of its values.
  bool is_for_saved_model = false;

  // The node table of a graph file, once another has taken its place. Its nodes stay.
  std::optional<Table> replaced_nodes{};
  bool matrix_follows_replaced = false;

  // What the format itself settles.
  int sides = 0;
  std::vector<std::string> categories{}, never_features{};  // columns of the node table
  std::vector<std::string> edge_categories{};               // columns of the edge table
  LabelType label_type = LabelType::kInferred;
  bool graph_columns_are_labels = false;  // so that none of them is a feature
};

// Whether these could be the column names of a node table.
bool names_a_node_table(std::span<const std::string> names);

// Joins the parts by id. The columns that `required` names must be there; those that only `config` names, as
// a saved model's do, may be missing unless they hold ids or weights.
Dataset assemble(RawData raw, const ReadConfig& config, const ReadConfig& required, Reporter& reporter);

}  // namespace hiergraph
