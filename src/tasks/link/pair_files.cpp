#include "tasks/link/pair_files.h"

#include <map>
#include <set>

#include "dataset/database_schema.h"
#include "dataset/node_types.h"
#include "dataset/schema/edge_labels.h"
#include "io/loading/read_data.h"
#include "table/find_token.h"

namespace hiergraph {
namespace {

// Returns true unless `data` is a database with an edge table that joins other tables than `pair` does.
bool fits_edge_table(const Dataset& data, Pair pair) {
  if (!data.schema) return true;
  const auto relation = std::ranges::find(data.relations, data.schema->edge_table, &Relation::name);
  return relation == data.relations.end() || (data.node_types[pair.source] == relation->source_type &&
                                              data.node_types[pair.target] == relation->target_type);
}

}  // namespace

class PairReader::EndpointFinder {
 public:
  EndpointFinder(const Dataset& data, const Interner& keys, const Table& table)
      : data_(data), keys_(keys), table_(table), has_typed_keys_(has_typed_keys(data)) {
    for (const NodeSet& set : data.node_sets) suffixes_.insert(set.key_suffix);
  }

  // Returns the nodes with the id in `row` of `ids`, which are several only if ids repeat between types and
  // `types` is null. Throws InputError if there is none.
  std::vector<NodeId> find_nodes(const Column& ids, const Column* types, Index row, Side side) {
    const bool has_type = has_typed_keys_ && types != nullptr;
    const Index type = has_type ? find_type(types->cells[row]) : kNone;
    std::vector<NodeId> nodes;
    for (const std::string& suffix : suffixes_) {
      // Without typed keys, only the target side can have a suffix.
      if (!has_typed_keys_ && suffix != (side == Side::kTarget ? *suffixes_.rbegin() : "")) continue;
      const NodeId v = keys_.find(std::string(ids.cells[row]) + suffix);
      if (v != kNone && (!has_type || data_.node_types[v] == type)) nodes.push_back(v);
    }
    if (!nodes.empty()) return nodes;
    std::string kind = "node";
    if (has_type) kind = types->cells[row];
    if (!has_typed_keys_ && suffixes_.size() > 1) kind = side == Side::kTarget ? "target" : "source";
    refuse("{}: {} has no {} {}; correct the id, or add it to the node table", table_.where(row, ids),
           data_.name, kind, quote(ids.cells[row]));
  }

 private:
  // Returns an index into the node sets, or their count for an unknown name.
  Index find_type(std::string_view name) {
    const auto [entry, is_new] = type_of_name_.try_emplace(std::string(name));
    if (is_new) entry->second = find_token(data_.node_sets, name, &NodeSet::name) - data_.node_sets.begin();
    return entry->second;
  }

  const Dataset& data_;
  const Interner& keys_;
  const Table& table_;
  bool has_typed_keys_;
  std::set<std::string> suffixes_;
  std::map<std::string, Index> type_of_name_;
};

PairReader::PairReader(const Dataset& data) : data_(data), keys_(data.make_keys()), space_(data) {}

std::vector<Pair> PairReader::read_pairs(const std::string& path, const Config& config, Reporter& reporter,
                                         bool skips_non_edges) const {
  Table table = read_edge_table(path, config, reporter);
  if (table.columns.empty()) return {};
  Config named = config;  // a table with the edge table's column names may have them in any order
  for (const ColumnUse& use : data_.columns) {
    if (use.role == ColumnRole::kSource) named.source = use.column;
    if (use.role == ColumnRole::kTarget) named.target = use.column;
  }
  const EdgeColumns columns = endpoint_columns(table, named, keys_, reporter);
  const Column *sources = columns.source, *targets = columns.target;
  const NonEdgeRows non_edges =
      skips_non_edges ? find_non_edge_rows(table, columns, reporter) : NonEdgeRows();
  if (table.header == Header::kPresent && table.find(*named.source) == nullptr &&
      !names_an_edge_table(std::vector{sources->name, targets->name})) {
    reporter.notice("{}: {} and {} are read as column names, not as a pair", table.name, quote(sources->name),
                    quote(targets->name));
  }
  EndpointFinder finder(data_, keys_, table);
  std::vector<Pair> pairs;
  for (Index row = 0; row < table.rows(); ++row) {
    if (non_edges.column != nullptr && non_edges.is_non_edge[row] != 0) continue;
    std::vector<Pair> matches;
    for (const NodeId source : finder.find_nodes(*sources, columns.source_type, row, Side::kSource)) {
      for (const NodeId target : finder.find_nodes(*targets, columns.target_type, row, Side::kTarget))
        matches.push_back({source, target});
    }
    if (matches.size() > 1)
      std::erase_if(matches, [&](Pair pair) {
        return !space_.allows(pair.source, pair.target) || !fits_edge_table(data_, pair);
      });
    if (matches.size() != 1) {
      refuse(
          "{}, line {}: the types of {} and {} are ambiguous; add the columns 'source_type' and "
          "'target_type'",
          table.name, table.line(row), quote(sources->cells[row]), quote(targets->cells[row]));
    }
    const Pair pair = pairs.emplace_back(matches[0]);
    if (!data_.has_named_types && space_.two_sided() &&
        data_.node_types[pair.source] == data_.node_types[pair.target]) {
      refuse(
          "{}, line {}: {} and {} are on the same side, and edges cross the sides; for a graph of one kind "
          "of node, train with --sides 1",
          table.name, table.line(row), quote(sources->cells[row]), quote(targets->cells[row]));
    }
  }
  return pairs;
}

}  // namespace hiergraph
