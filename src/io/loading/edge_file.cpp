#include "io/loading/edge_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/memory_budget.h"
#include "dataset/database/key_names.h"
#include "dataset/schema/edge_table.h"
#include "io/file_names.h"
#include "io/formats/graph_tables.h"
#include "io/loading/graph_formats.h"
#include "io/loading/input.h"
#include "io/loading/parquet_parts.h"
#include "io/table_rows.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

// A row is a header if it has usual names, or one that an option gives.
auto header_test(bool (*has_usual_names)(std::span<const std::string>), std::vector<std::string> given) {
  std::erase_if(given,
                [](const std::string& name) { return canonical_name(name).empty() || parse_number(name); });
  std::ranges::transform(given, given.begin(), canonical_name);
  return [=](std::span<const std::string> names) {
    return has_usual_names(names) || std::ranges::any_of(names, [&](const std::string& name) {
             return std::ranges::contains(given, canonical_name(name));
           });
  };
}

TableHints make_edge_hints(const std::string& name, const ReadConfig& config) {
  TableHints hints{
      header_test(names_an_edge_table, {*config.source, *config.target, *config.weight, "weight"})};
  if (has_extension(name, ".ncol")) hints.has_header = false;
  if (config.header.given()) hints.has_header = *config.header == HeaderRow::kYes;
  hints.spends_text = true;
  hints.ragged_row_hint = ". If the file is an adjacency list or SIF, give it the extension .adjlist or .sif";
  return hints;
}

// Decompresses and decodes `files`, and concatenates them if they have the same columns.
void prepare_text(std::vector<File>& files, TableHints& hints, const ReadConfig& config,
                  SourceMap& source_map) {
  for (File& file : files) {
    refuse_frame_formats(file.name);
    file = unpack_one(std::move(file));
    decode_text(file, *config.encoding);
  }
  if (files.size() == 1) return;
  if (std::optional<File> combined = concatenate_parts(files, hints, source_map)) {
    files.resize(1);
    files[0] = *std::move(combined);
  }
}

// Omits the part files that are empty.
std::vector<Table> read_tables(std::vector<File> files, const TableHints& hints, Reporter& reporter) {
  std::vector<Table> tables;
  for (File& file : files) {
    const std::string text = std::move(file.bytes);
    Table table = read_table(file.name, text, hints, reporter);
    if (files.size() > 1 && table.columns.empty()) continue;
    if (files.size() > 1) add_partition_columns(table);
    tables.push_back(std::move(table));
  }
  return tables;
}

std::vector<Table> parse_tables(std::vector<File> files, TableHints hints, const ReadConfig& config,
                                SourceMap& source_map, Reporter& reporter) {
  if (has_parquet_file(files)) return read_parquet_parts(std::move(files), config);
  prepare_text(files, hints, config, source_map);
  const std::string name = files[0].name;
  std::vector<Table> tables = read_tables(std::move(files), hints, reporter);
  if (tables.empty()) tables.push_back({name});
  return tables;
}

// NetworkX's write_edgelist ends each line with a dictionary, as in "a b {'weight': 3}". Leaves only the
// weight.
void drop_dictionaries(std::string& text) {
  std::string_view first = text;
  while (starts_like_comment(first.substr(0, 1)))
    first.remove_prefix(std::min(first.find('\n'), first.size() - 1) + 1);
  first = first.substr(0, first.find_first_of("\r\n"));
  const std::size_t brace = first.find('{');
  if (!first.ends_with('}') || brace == std::string_view::npos || brace == 0 ||
      !(first[brace + 1] == '}' || first[brace + 1] == '\''))
    return;
  const bool weighted = find_dictionary_weight(text).has_value();
  std::string plain;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string_view line = std::string_view(text).substr(begin, end - begin);
    const std::size_t open = line.find('{');
    plain += line.substr(0, open == std::string_view::npos || open == 0 || weighted ? open : open - 1);
    if (weighted && open != std::string_view::npos) plain += find_dictionary_weight(line).value_or("1");
    plain += '\n';
  }
  text = std::move(plain);
}

Table concatenate_edge_tables(std::vector<Table> tables, SourceMap& source_map) {
  if (tables.size() == 1) return std::move(tables[0]);
  for (const Table& table : tables) {
    for (const Column* endpoint : likely_endpoints(tables[0])) {
      if (table.find(endpoint->name) != nullptr) continue;
      refuse("{} lacks the column {} of {}; give the parts of a table the same header", table.name,
             quote(endpoint->name), tables[0].name);
    }
  }
  return concatenate_tables(tables, source_map);
}

Table parse_edge_text(std::vector<File> files, const TableHints& hints, const ReadConfig& config,
                      SourceMap& source_map, Reporter& reporter) {
  constexpr double kPeakBytesOfAnEdge = 26;
  double line_count = 0;
  for (const File& file : files) line_count += static_cast<double>(count_lines(file.bytes));
  check_memory("reading " + files[0].name, kPeakBytesOfAnEdge * line_count, config,
               "training needs more still");
  for (File& file : files) drop_dictionaries(file.bytes);
  const std::string name = files[0].name;
  std::vector<Table> tables = read_tables(std::move(files), hints, reporter);
  return tables.empty() ? Table{name} : concatenate_edge_tables(std::move(tables), source_map);
}

Table read_parquet_edges(std::vector<File> files, const ReadConfig& config, SourceMap& source_map) {
  return prepare_edge_frame(
      concatenate_edge_tables(read_parquet_parts(std::move(files), config), source_map));
}

[[noreturn]] void throw_empty_file_error(const std::string& name) {
  refuse("{} is empty; for a graph without edges, give it the header 'source,target'", name);
}

}  // namespace

void refuse_frame_formats(const std::string& name) {
  constexpr auto kReaders =
      std::to_array<std::pair<std::string_view, std::string_view>>({{".xlsx", "excel"},
                                                                    {".xlsm", "excel"},
                                                                    {".xls", "excel"},
                                                                    {".ods", "excel"},
                                                                    {".feather", "feather"},
                                                                    {".arrow", "feather"},
                                                                    {".json", "json"},
                                                                    {".jsonl", "json"}});
  std::string_view reader;
  for (const auto& [extension, own] : kReaders)
    reader = unpacked_name(name).ends_with(extension) ? own : reader;
  if (reader.empty()) return;
  refuse(
      "{0} is not a text table. Save it as CSV or Parquet or, in Python, pass a frame: "
      "hiergraph.Graph(edges=pandas.read_{1}(PATH))",
      name, reader);
}

Table parse_edge_table(std::vector<File> files, const ReadConfig& config, SourceMap& source_map,
                       Reporter& reporter) {
  if (has_parquet_file(files))
    return drop_row_index(read_parquet_edges(std::move(files), config, source_map));
  TableHints hints = make_edge_hints(files[0].name, config);
  prepare_text(files, hints, config, source_map);
  return parse_edge_text(std::move(files), hints, config, source_map, reporter);
}

std::vector<Table> parse_node_tables(std::vector<File> files, const ReadConfig& config, SourceMap& source_map,
                                     Reporter& reporter) {
  return parse_tables(std::move(files),
                      {header_test(names_a_node_table, {*config.id, *config.label, *config.graph})}, config,
                      source_map, reporter);
}

std::vector<Table> parse_database_tables(std::vector<File> files, const ReadConfig& config,
                                         SourceMap& source_map, Reporter& reporter) {
  const auto has_key_name = [](std::span<const std::string> names) {
    return std::ranges::any_of(
        names, [](const std::string& name) { return KeyName(name).key_word == KeyWord::kStrong; });
  };
  return parse_tables(std::move(files), {.is_header = has_key_name, .has_header = true, .spends_text = true},
                      config, source_map, reporter);
}

RawData read_edge_frame(Table table, const ReadConfig& config, Reporter& reporter) {
  std::optional<RawData> raw = read_adjacency_table(table, config, reporter);
  return raw ? *std::move(raw) : RawData{.edges = drop_row_index(std::move(table))};
}

RawData read_edge_files(std::vector<File> files, const ReadConfig& config, SourceMap& source_map,
                        Reporter& reporter) {
  if (has_parquet_file(files))
    return read_edge_frame(read_parquet_edges(std::move(files), config, source_map), config, reporter);
  for (File& file : files) {
    refuse_frame_formats(file.name);
    if (!has_extension(file.name, ".npz")) file = unpack_one(std::move(file));
    const GraphReader read_graph = detect_graph_format(file, reporter);
    if (read_graph == nullptr) continue;
    if (files.size() > 1) refuse("{} is a graph file, so it cannot be a part of an edge table", file.name);
    return read_graph({std::move(file), config, reporter});
  }
  TableHints hints = make_edge_hints(files[0].name, config);
  prepare_text(files, hints, config, source_map);
  if (files.size() == 1) {
    GraphFile input{std::move(files[0]), config, reporter};
    if (std::optional<RawData> raw = read_neighbor_lists(input)) {
      if (!raw->nodes) throw_empty_file_error(input.file.name);
      return *std::move(raw);
    }
    files[0] = std::move(input.file);
  }

  // KONECT's first line says whether the two columns number two kinds of node.
  const std::string_view start = std::string_view(files[0].bytes).substr(0, 7);
  const int sides = start.starts_with("% bip ")                         ? 2
                    : start.starts_with("% sym ") || start == "% asym " ? 1
                                                                        : 0;
  const bool mirrored = start.starts_with("% sym ") && *config.directed;
  Table table = parse_edge_text(std::move(files), hints, config, source_map, reporter);
  if (table.columns.empty()) throw_empty_file_error(table.name);
  if (std::optional<RawData> raw = sides != 0 ? std::nullopt : read_adjacency_table(table, config, reporter))
    return *std::move(raw);
  if (mirrored && table.columns.size() >= 2) add_reverses(table, sequence(table.rows()));
  return {.edges = std::move(table), .sides = sides};
}

}  // namespace hiergraph
