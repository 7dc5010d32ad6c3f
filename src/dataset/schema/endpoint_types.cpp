#include "dataset/schema/endpoint_types.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "dataset/node_types.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/edge_attributes.h"

namespace hiergraph {
namespace {

// Returns the type that a column such as "user_id" or "movieId" is named after, or 0.
NodeId find_type_by_column_name(std::string_view column_name, std::span<const std::string> type_names) {
  const std::string name = canonical_name(column_name);
  for (NodeId type = 1; type < std::ssize(type_names); ++type) {
    const std::string stem = canonical_name(type_names[type]);
    const std::string singular = stem.ends_with('s') ? stem.substr(0, stem.size() - 1) : stem;
    if (name == stem || name == singular || name == stem + "id" || name == singular + "id") return type;
  }
  return 0;
}

// The types of the node table, by id.
class TypeLookup {
 public:
  TypeLookup(const Table& nodes, const NodeColumns& columns) : nodes_(nodes), types_(columns.type->cells) {
    for (const auto [id, type] : std::views::zip(ids_.add_all(columns.id->cells), types_.of_row)) {
      if (id == std::ssize(type_of_id_)) type_of_id_.push_back(type);
      if (type_of_id_[id] != type) type_of_id_[id] = kAmbiguous;
    }
  }

  const TypeValues& get_types() const { return types_; }

  // Returns 0 for an id that the node table lacks, and kAmbiguous for one that has several types.
  NodeId find_type(std::string_view id) const {
    const NodeId index = ids_.find(id);
    return index == kNone ? 0 : type_of_id_[index];
  }

  // Returns the type in each cell of `column`, or zeros if it is nullptr. Throws InputError for an unknown
  // type.
  std::vector<NodeId> read_types(const Table& table, const Column* column) const {
    if (column == nullptr) return std::vector<NodeId>(table.rows());
    TypeValues values(column->cells);
    std::vector<NodeId> indices;
    for (const std::string& name : values.names) {
      const auto found = std::ranges::lower_bound(types_.names, name);
      if (found == types_.names.end() || *found != name) {
        const Index row = std::ranges::find(values.of_row, std::ssize(indices)) - values.of_row.begin();
        refuse("{}: {} is not a node type; those of {} are {}", table.where(row, *column), quote(name),
               nodes_.name, format_values(types_.names));
      }
      indices.push_back(static_cast<NodeId>(found - types_.names.begin()));
    }
    return select(indices, values.of_row);
  }

  // A row's type is that in `types`, or else the one that `ids` is named after, or else the only type of its
  // id.
  void append_types(Table& table, const Column& ids, std::span<const NodeId> types,
                    std::string_view hint) const {
    const NodeId column_type = find_type_by_column_name(ids.name, types_.names);
    table.get_cells(ids) = Cells::generate(table.rows(), [&](Index row) {
      std::string key(ids.cells[row]);
      const NodeId type = types[row] != 0 ? types[row] : column_type != 0 ? column_type : find_type(key);
      if (type == kAmbiguous)
        refuse("{}: {} has the id {} for several node types; {}", table.where(row, ids), nodes_.name,
               quote(get_id(key)), hint);
      if (type != 0 && !key.empty()) (key += '\0') += types_.names[type];
      return key;
    });
  }

 private:
  static constexpr NodeId kAmbiguous = kNone;

  const Table& nodes_;
  TypeValues types_;
  Interner ids_;
  std::vector<NodeId> type_of_id_;
};

}  // namespace

TypePair parse_relation_name(std::string_view relation, std::span<const std::string> type_names) {
  const std::string text = lower_case(relation);
  const auto is_separator = [](unsigned char character) {
    return character < 0x80 && std::isalnum(character) == 0;
  };
  TypePair pair{};
  for (NodeId type = 1; type < std::ssize(type_names); ++type) {
    const std::string name = lower_case(type_names[type]);
    if (name.size() >= text.size()) continue;
    const std::array matches{text.starts_with(name) && is_separator(text[name.size()]),
                             text.ends_with(name) && is_separator(text[text.size() - name.size() - 1])};
    for (auto [best, is_match] : std::views::zip(pair, matches)) {
      if (is_match && type_names[type].size() > type_names[best].size()) best = type;
    }
  }
  const bool is_complete = pair[0] != 0 && pair[1] != 0 &&
                           type_names[pair[0]].size() + type_names[pair[1]].size() < relation.size();
  return is_complete ? pair : TypePair{};
}

std::optional<Table> list_typed_endpoints(const Table& edges, const ReadConfig& config) {
  if (config.ignores_node_types() || edges.find(kSourceTypeNames) == nullptr ||
      edges.find(kTargetTypeNames) == nullptr)
    return std::nullopt;
  const EdgeColumns columns(edges, config);
  if (columns.source_type == nullptr || columns.graph != nullptr) return std::nullopt;
  Interner keys;
  for (const auto& [ids, types] :
       {std::pair(columns.source, columns.source_type), {columns.target, columns.target_type}}) {
    for (Index row = 0; row < edges.rows(); ++row) {
      if (!is_missing_id(ids->cells[row]))
        keys.add(fmt::format("{}{}{}", ids->cells[row], '\0', trim(types->cells[row])));
    }
  }
  Table nodes{edges.name, {{"id"}, {"type"}}};
  for (const NodeId v : sorted_order(keys.strings())) {
    const std::string_view key = keys.strings()[v], id = get_id(key);
    nodes.add_row(nodes.rows() + 1, {id, key.substr(id.size() + 1)});
  }
  return nodes;
}

void check_endpoint_type_columns(const RawData& raw, const EdgeColumns& edge_columns,
                                 const NodeColumns& node_columns) {
  if (edge_columns.source_type == nullptr) return;
  const TypeLookup lookup(*raw.nodes, node_columns);
  for (const auto& [ids, column] : {std::pair(edge_columns.source, edge_columns.source_type),
                                    {edge_columns.target, edge_columns.target_type}}) {
    for (const auto [row, stated_type] : std::views::enumerate(lookup.read_types(raw.edges, column))) {
      const NodeId type = lookup.find_type(ids->cells[row]);
      if (type == 0 || stated_type == 0 || type == stated_type) continue;
      refuse("{}: the type of {} is {} here, but {} in {}; correct one of them",
             raw.edges.where(row, *column), quote(get_id(ids->cells[row])), quote(column->cells[row]),
             quote(lookup.get_types().names[type]), raw.nodes->name);
    }
  }
}

void append_types_to_ids(RawData& raw, const EdgeColumns& edge_columns, const NodeColumns& node_columns,
                         const ReadConfig& config) {
  const TypeLookup lookup(*raw.nodes, node_columns);
  const std::vector<std::string>& type_names = lookup.get_types().names;
  const Column* relation = edge_columns.relation != nullptr ? edge_columns.relation
                                                            : find_relation_name_column(edge_columns.unused);
  const TypeValues relations = relation == nullptr ? TypeValues() : TypeValues(relation->cells);
  std::vector<TypePair> types_of_relation;
  for (const std::string& name : relations.names)
    types_of_relation.push_back(parse_relation_name(name, type_names));
  for (const std::size_t end : {0, 1}) {
    std::vector<NodeId> types =
        lookup.read_types(raw.edges, end == 0 ? edge_columns.source_type : edge_columns.target_type);
    for (auto [type, r] : std::views::zip(types, relations.of_row))
      type = type != 0 ? type : types_of_relation[r][end];
    const Column& ids = *(end == 0 ? edge_columns.source : edge_columns.target);
    if (const auto type = std::ranges::find(type_names, raw.endpoint_types[end]); type != type_names.end())
      std::ranges::replace(types, 0, static_cast<NodeId>(type - type_names.begin()));
    lookup.append_types(
        raw.edges, ids, types,
        "add the columns 'source_type' and 'target_type', or name each relation like 'author-paper'");
  }
  if (raw.labels) {
    const NodeColumns columns(*raw.labels, config);
    const Column* type_column = find_label_type_column(*raw.labels, node_columns.type->name, config);
    lookup.append_types(*raw.labels, *columns.id, lookup.read_types(*raw.labels, type_column),
                        "add a column 'type'");
  }
  const Column& ids = *node_columns.id;
  raw.nodes->get_cells(ids) = Cells::generate(raw.nodes->rows(), [&](Index row) {
    const std::string& type = type_names[lookup.get_types().of_row[row]];
    return type.empty() || ids.cells[row].empty() ? std::string(ids.cells[row])
                                                  : fmt::format("{}{}{}", ids.cells[row], '\0', type);
  });
}

void infer_missing_types(const Table& table, const ReadEdges& edges, std::span<const NodeId> table_rows,
                         std::span<NodeType> node_types) {
  constexpr int kUnseen = -1;
  if (!std::ranges::contains(table_rows, kNone)) return;
  const auto use = std::ranges::find(edges.columns, ColumnRole::kRelation, &ColumnUse::role);
  const TypeValues relations = use == edges.columns.end()
                                   ? TypeValues()
                                   : TypeValues(table.columns[use - edges.columns.begin()].cells);
  const auto get_relation = [&](NodeId e) {
    return relations.of_row.empty() ? 0 : relations.of_row[edges.get_row(e)];
  };
  const auto merge_type = [](int& common, int type) {
    common = common == kUnseen || common == type ? type : 0;
  };
  std::vector<int> inferred(node_types.size(), kUnseen);
  for (const std::vector<NodeId>* nodes : {&edges.edges.sources, &edges.edges.targets}) {
    std::vector<int> type_of_relation(relations.names.size(), kUnseen);
    for (NodeId e = 0; e < edges.edges.size(); ++e) {
      if (table_rows[(*nodes)[e]] != kNone)
        merge_type(type_of_relation[get_relation(e)], node_types[(*nodes)[e]]);
    }
    for (NodeId e = 0; e < edges.edges.size(); ++e) {
      if (type_of_relation[get_relation(e)] > 0)
        merge_type(inferred[(*nodes)[e]], type_of_relation[get_relation(e)]);
    }
  }
  for (auto [type, row, inferred_type] : std::views::zip(node_types, table_rows, inferred)) {
    if (row == kNone && inferred_type > 0) type = static_cast<NodeType>(inferred_type);
  }
}

}  // namespace hiergraph
