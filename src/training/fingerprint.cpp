#include "training/fingerprint.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <filesystem>
#include <ranges>
#include <vector>

#include "clustering/clusterers.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"
#include "io/loading/read_data.h"
#include "models/model_state.h"

namespace hiergraph {
namespace {

using Hash = std::uint64_t;

constexpr char kHashMark = '#';

// Four lanes, so that their multiplications overlap.
Hash hash_block(Hash hash, std::string_view bytes) {
  std::array<Hash, 4> lanes{1, 2, 3, 4};
  for (; bytes.size() >= sizeof(lanes); bytes.remove_prefix(sizeof(lanes))) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      Hash word = 0;
      std::memcpy(&word, bytes.data() + i * sizeof(word), sizeof(word));
      lanes[i] = scramble(lanes[i] ^ word);
    }
  }
  for (const Hash lane : lanes) hash = derive_key(hash, lane);
  return derive_key(hash, bytes);
}

// Joins the hashes that `of_range(begin, end)` gives in parallel.
template <class OfRange>
Hash hash_ranges(Index count, Index size, const OfRange& of_range) {
  std::vector<Hash> parts(divide_up(count, size));
  parallel_ranges(count, size, [&](Index begin, Index end) { parts[begin / size] = of_range(begin, end); });
  Hash hash = count;
  for (const Hash part : parts) hash = derive_key(hash, part);
  return hash;
}

// Rows in the order of the nodes, so that the file's order does not count.
template <class Rows>
struct ByNode {
  const Rows& rows;
  const std::vector<NodeId>& row_of;
};

class Hasher {
 public:
  template <class... Parts>
  Hasher& operator()(const Parts&... parts) {
    (add(parts), ...);
    return *this;
  }

  std::string text() const { return fmt::format("{}{:016x}", kHashMark, hash_); }

 private:
  void add(Hash number) { hash_ = derive_key(hash_, number); }
  void add(const std::string& bytes) { hash_ = hash_bytes(hash_, bytes); }
  void add(const SparseMatrix& matrix) {
    (*this)(matrix.columns, matrix.offsets, matrix.indices, matrix.values);
  }
  void add(const Strings& strings) { add_texts(strings); }
  void add(const Matrix& matrix) { add_array(matrix[0], matrix.view().size()); }

  template <class T>
  void add(const std::vector<T>& values) {
    add_array(values.data(), values.size());
  }

  void add(const Table& table) { add(ByNode{table, sequence(table.rows())}); }

  void add(const ByNode<Table>& table) {
    add(table.rows.delimiter);
    for (const Column& column : table.rows.columns) {
      (*this)(column.name, column.declared_text);
      add_texts(std::views::transform(
          table.row_of, [&](NodeId row) { return row == kNone ? std::string_view() : column.cells[row]; }));
    }
  }

  // The same for every way of storing the same values. The rows are read in order, as they may be mapped.
  void add(const ByNode<FeatureMatrix>& by_node) {
    constexpr Index kRows = 4096;
    const FeatureMatrix& matrix = by_node.rows;
    std::vector<Hash> sums(row_count(matrix));
    parallel_ranges(row_count(matrix), kRows, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        for_each_nonzero(matrix, static_cast<NodeId>(row), [&](Hash column, float value) {
          sums[row] += scramble(column << 32 | std::bit_cast<std::uint32_t>(value));
        });
      }
      release_pages(matrix, begin, end);
    });
    add(column_count(matrix));
    for (const NodeId row : by_node.row_of) add(row == kNone || sums.empty() ? 0 : sums[row] + 1);
  }

  template <class T>
  void add_array(const T* values, std::size_t count) {
    hash_ = hash_bytes(hash_, {reinterpret_cast<const char*>(values), count * sizeof(T)});
  }

  template <class Texts>
  void add_texts(const Texts& texts) {
    constexpr Index kTexts = 1 << 16;
    add(hash_ranges(texts.size(), kTexts, [&](Index begin, Index end) {
      Hash hash = 0;
      for (Index i = begin; i < end; ++i) hash = hash_block(hash, texts[i]);
      return hash;
    }));
  }

  Hash hash_ = 0;
};

using Hashers = std::map<std::string, Hasher>;

void add_dataset(Hashers& parts, const Dataset& data) {
  static_assert(sizeof(TimedEdge) == 2 * sizeof(NodeId) + 2 * sizeof(double), "padding would be hashed");
  parts["ids"](data.make_keys(), data.node_types, data.graphs.group_of);
  parts["edges"](data.graph);
  parts["times"](data.node_times);
  parts["edges"](data.edges().degrees, data.edges().is_weighted);
  if (data.edges().arcs) parts["edges"](*data.edges().arcs);
  parts["times"](data.edges().rows);
  parts["features"](ByNode{data.features.table, data.features.table_row},
                    static_cast<Hash>(data.features.date_order),
                    ByNode{data.features.matrix, data.features.matrix_row});
  for (const auto& [name, type] : data.features.forced_types)
    parts["features"](name, static_cast<Hash>(type));
  parts["labels"](data.labels.of_node, data.labels.delimiter, static_cast<Hash>(data.labels.type));
  parts["split"](data.split, data.split_groups);
  if (data.queries.rows) add_dataset(parts, *data.queries.rows);
  if (data.per_graph) add_dataset(parts, *data.per_graph);
  for (const NodeSet& set : data.node_sets) {
    if (!set.rows) continue;
    parts["ids"](set.name);
    add_dataset(parts, *set.rows);
  }
  if (const EdgeRecords& records = data.records; records.rows) {
    parts["edges"](records.sources, records.targets, records.relations, records.weights, records.is_negative);
    for (const Relation& relation : data.relations) parts["edges"](relation.name);
    Hashers of_records;
    add_dataset(of_records, *records.rows);
    for (const auto& [name, hasher] : of_records)
      parts[name == "features" || name == "ids" ? "edges" : name](hasher.text());
  }
}

bool names_a_table(const OptionInfo& info, const Config& config) {
  return info.group == OptionGroup::kHeldOut ||
         (info.name == "hierarchy" && config.hierarchy->kind == HierarchyKind::kTable);
}

// A missing file is left for its reader to refuse.
void add_table(Hasher& hasher, const std::string& path, bool holds_pairs, const Config& config) {
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  const bool is_in_memory = config.inputs.contains(path);
  if (!is_in_memory && (path == "-" || is_other(status))) {
    refuse("{} can be read only once, and a checkpoint or several ranks need it twice; save it as a file",
           path);
  }
  Reporter quiet;
  if (is_in_memory || exists(status))
    hasher((holds_pairs ? read_edge_table : read_node_table)(path, config, quiet));
}

}  // namespace

std::uint64_t hash_bytes(std::uint64_t hash, std::string_view bytes) {
  constexpr Index kBlock = 1 << 20;
  return derive_key(hash, hash_ranges(std::ssize(bytes), kBlock, [&](Index begin, Index end) {
                      return hash_block(0, bytes.substr(begin, end - begin));
                    }));
}

Fingerprint fingerprint(const Config& config) {
  Fingerprint result;
  const Config defaults;
  Config::for_each([&](const OptionInfo& info, auto member) {
    if (!(config.*member).given() || info.group == OptionGroup::kFiles || info.name == "threads" ||
        info.name == "memory" || info.name == "time_limit" || info.name == "checkpoint")
      return;
    // To give any other option its default value takes it out of the search.
    const bool plain = info.group == OptionGroup::kGeneral || info.group == OptionGroup::kResources ||
                       info.group == OptionGroup::kExperiment;
    if (plain && *(config.*member) == *(defaults.*member)) return;
    std::string& value = result[info.flag()] =
        fmt::format("{}", to_public_value(info.allowed, *(config.*member)));
    if (names_a_table(info, config)) value = "a table";
    replace_all(value, "\n", "\\n");
  });
  return result;
}

Fingerprint fingerprint(const std::string& task, const Dataset& data, const Config& config) {
  Fingerprint result = fingerprint(config);
  result["version"] = HIERGRAPH_VERSION;
  result["task"] = task;
  result["ranks"] = std::to_string(config.ranks ? config.ranks->count() : 1);
  if (config.checkpoint.given()) result["--checkpoint"] = "given";
  Hashers parts;
  add_dataset(parts, data);
  Config::for_each([&](const OptionInfo& info, auto member) {
    if ((config.*member).given() && names_a_table(info, config)) {
      add_table(parts[info.flag()], fmt::format("{}", to_public_value(info.allowed, *(config.*member))),
                info.group == OptionGroup::kHeldOut, config);
    }
  });
  for (const auto& [name, hasher] : parts) result[name] = hasher.text();
  return result;
}

std::string to_lines(const Fingerprint& fingerprint) {
  std::string lines;
  for (const auto& [name, value] : fingerprint) lines += fmt::format("{} {}\n", name, value);
  return lines;
}

Fingerprint from_lines(std::string_view lines) {
  Fingerprint result;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n')), name = line.substr(0, line.find(' '));
    result.emplace(name, line.substr(std::min(name.size() + 1, line.size())));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return result;
}

std::string differences(const Fingerprint& theirs, const Fingerprint& ours) {
  Fingerprint both = theirs;
  both.insert(ours.begin(), ours.end());
  std::string text;
  for (const auto& [name, value] : both) {
    const auto shown = [&key = name](const Fingerprint& side) -> std::string {
      return !side.contains(key) ? "unset" : side.at(key).starts_with(kHashMark) ? "a table" : side.at(key);
    };
    const bool in_both = theirs.contains(name) && ours.contains(name);
    if (in_both && value == ours.at(name)) continue;
    if (!text.empty()) text += "; ";
    text += in_both && shown(theirs) == shown(ours)
                ? "other " + name
                : fmt::format("{} {}, not {}", name, shown(theirs), shown(ours));
  }
  return text;
}

void check_same_on_all(Ranks& ranks, const Fingerprint& own) {
  const std::vector<std::string> all = ranks.exchange(std::vector(ranks.count(), to_lines(own)));
  for (int rank = 1; rank < ranks.count(); ++rank) {
    if (all[rank] == all[0]) continue;
    refuse("rank {} has another job than rank 0 ({}); give every rank the same data and options", rank,
           differences(from_lines(all[rank]), from_lines(all[0])));
  }
}

}  // namespace hiergraph
