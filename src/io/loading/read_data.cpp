#include "io/loading/read_data.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.h"
#include "dataset/database/dated_queries.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/edge_columns.h"
#include "io/formats/feature_file.h"
#include "io/formats/layouts.h"
#include "io/loading/edge_file.h"
#include "io/loading/graph_formats.h"
#include "io/loading/input.h"
#include "io/loading/node_tables.h"
#include "io/loading/read_database.h"
#include "io/loading/table_loader.h"
#include "io/loading/typed_paths.h"

namespace hiergraph {
namespace {

// Calls `read(source_map, reporter)`, so that its errors and warnings name the lines of part files.
template <class Read>
auto with_source_map(Reporter& reporter, Read read) {
  SourceMap source_map;
  Reporter translating_reporter(Monitor{
      .notice =
          [&](std::string_view text) {
            reporter.notice("{}", source_map.translate_message(std::string(text)));
          },
      .progress = [&](std::string_view stage, double fraction) { reporter.progress(stage, fraction); },
      .cancelled = {}});
  try {
    return read(source_map, translating_reporter);
  } catch (const InputError& error) {
    throw InputError(source_map.translate_message(error.what()));
  }
}

class DataReader {
 public:
  DataReader(Parts& parts, const ReadConfig& config, SourceMap& source_map, Reporter& reporter)
      : parts_(parts),
        config_(config),
        source_map_(source_map),
        reporter_(reporter),
        loader_(config, source_map, reporter) {}

  // Reads the edges if a file has the name of an edge table or is a graph file, and otherwise returns false.
  bool read_named_edges() {
    if (const Input::Content* input = find_input(config_, parts_.path())) {
      raw_ = read_edge_frame(input->to_edge_table(parts_.path()), config_, reporter_);
      return has_edges_ = true;
    }
    std::vector<std::string> names = parts_.is_one_file() ? parts_.list_files() : find_whole_edge_table();
    for (const auto read_layout : {read_tu, read_ogb, read_linqs}) {
      std::optional<RawData> raw = names.empty() ? read_layout(parts_, reporter_) : std::nullopt;
      if (!raw) continue;
      raw_ = *std::move(raw);
      return has_edges_ = true;
    }
    if (names.empty()) names = find_other_edge_files();
    if (!names.empty()) raw_ = read_edge_files(parts_.take_files(names), config_, source_map_, reporter_);
    return has_edges_ = !names.empty();
  }

  // Returns the files that are the parts of the edge table if no file is named as one.
  std::vector<std::string> list_unnamed_parts() const {
    std::vector<std::string> names = parts_.list_tables();
    std::erase_if(names, [&](const std::string& name) {
      return !is_part_file_name(name) || parts_.is_in_table_directory(name);
    });
    return names;
  }

  // Returns whether a file or an option supplies nodes or graphs, as none does for a database.
  bool has_graph_parts() const {
    return !config_.nodes->empty() || !config_.graphs->empty() || !config_.features->empty() ||
           !parts_.find_table("nodes").empty();
  }

  RawData read() {
    if (!has_edges_ && !read_named_edges()) read_unnamed_parts();
    raw_.name = parts_.path();
    reporter_.progress("reading", 0.3);
    if (std::optional<Table> nodes = read_nodes()) {
      raw_.replaced_nodes = std::exchange(raw_.nodes, std::move(nodes));
      raw_.matrix_follows_replaced = raw_.replaced_nodes.has_value();
      raw_.categories.clear();
      raw_.never_features.clear();
      exclude_gephi_columns(raw_, config_, reporter_);
    }
    if (std::vector<Table> tables = load_tables("graphs", config_.graphs); !tables.empty()) {
      raw_.graphs = loader_.concatenate(std::move(tables));
      raw_.label_type = LabelType::kInferred;
    }
    read_labels();
    read_features();
    parts_.paths_read.append_range(loader_.paths_read);
    parts_.report_unread_files(config_.option_paths, reporter_);
    return std::move(raw_);
  }

 private:
  void read_unnamed_parts() {
    const std::vector<std::string> names = list_unnamed_parts();
    if (names.empty())
      refuse("{} has no edge table; name it edges.csv, or give the file itself as DATA", parts_.path());
    check_part_names(names);
    raw_ = read_edge_files(parts_.take_files(names), config_, source_map_, reporter_);
  }

  // Throws if "edges2.csv" is beside "edges.csv", since it may hold more edges or another graph.
  std::vector<std::string> find_whole_edge_table() const {
    std::vector<std::string> names = parts_.find_file("edges");
    for (const std::string& other : names.empty() ? names : parts_.list_tables()) {
      const std::size_t directory_length = names[0].rfind('/') + 1;
      if (has_numbered_stem(other, "edges") && other.rfind('/') + 1 == directory_length) {
        refuse(
            "both {} and {} could hold edges. To read both, number them as edges-1.csv and edges-2.csv; to "
            "read one, give it as DATA",
            names[0], other);
      }
    }
    return names;
  }

  std::vector<std::string> find_other_edge_files() const {
    // SuiteSparse and KONECT pack one graph file with notes beside it.
    for (const std::string_view ending : {".graphml", ".gexf", ".gml", ".net", ".mtx", ".adjlist", ".sif"}) {
      std::vector<std::string> names = parts_.ending_with(ending);
      std::erase_if(names, [&](const std::string& name) {
        return has_stem(name, "features") || (names.size() > 1 && parts_.is_own_output(name));
      });
      if (names.size() == 1 && !parts_.is_own_output(names[0])) return names;
    }
    std::vector<std::string> names = parts_.find_table("edges");
    check_part_names(names);
    return names.empty() ? parts_.find_file("out") : names;
  }

  std::optional<Table> read_nodes() {
    std::vector<Table> tables;
    std::vector<std::string> types;  // of each table, or empty
    if (config_.nodes->empty()) tables = load_tables("nodes", config_.nodes);
    for (const auto& [type, path] : parse_typed_paths(*config_.nodes, config_)) {
      discard_replaced_files("nodes");
      tables.append_range(std::views::as_rvalue(loader_.load_node_tables(path)));
      types.resize(tables.size(), type);
    }
    types.resize(tables.size());
    if (tables.empty()) return std::nullopt;
    if (tables.size() == 1 && types[0].empty()) return std::move(tables[0]);
    return join_node_tables(std::move(tables), types, raw_, config_, source_map_, reporter_);
  }

  // An option replaces the table of DATA.
  std::vector<Table> load_tables(std::string_view stem, const Option<std::string>& option) {
    if (!option->empty()) {
      discard_replaced_files(stem);
      return loader_.load_node_tables(*option);
    }
    const std::vector<std::string> names = parts_.find_table(stem);
    if (names.empty()) return {};
    return parse_node_tables(parts_.take_files(names), config_, source_map_, reporter_);
  }

  void discard_replaced_files(std::string_view stem) {
    std::vector<std::string> names = parts_.list_files();
    std::erase_if(names, [&](const std::string& name) { return !has_stem(name, stem); });
    parts_.discard_files(names);
  }

  const Column* find_label_column(const Table& table) const {
    return config_.label.given() ? table.find(*config_.label) : table.find(kLabelNames);
  }

  // Whether two columns assign repeated values to at least 5% of the nodes, unlike a dictionary of class
  // names.
  bool holds_class_labels(const Table& table) const {
    if (table.columns.size() != 2 || Interner(table.columns[1].cells).size() == table.rows()) return false;
    if (raw_.graphs || table.find(kGraphNames) != nullptr) return true;
    if (raw_.nodes) return 20 * table.rows() >= raw_.nodes->rows();
    Interner ids;
    for (const Column* endpoint : likely_endpoints(raw_.edges)) ids.add_all(endpoint->cells);
    return 20 * table.rows() >= ids.size();
  }

  // DATA's label table is used unless another table has the label column, or it does not map ids to labels.
  void read_labels() {
    if (!config_.labels->empty()) {
      raw_.labels = loader_.concatenate(load_tables("labels", config_.labels));
      return;
    }
    for (const std::optional<Table>* table : {&raw_.nodes, &raw_.graphs}) {
      if (*table && find_label_column(**table) != nullptr) return;
    }
    const std::vector<std::string> names = parts_.find_table("labels");
    if (names.empty() || !std::ranges::all_of(names, is_table_file) || parts_.is_own_output(names[0])) return;
    Table table =
        loader_.concatenate(parse_node_tables(parts_.take_files(names), config_, source_map_, reporter_));
    const bool has_label_column = find_label_column(table) != nullptr;
    if (table.columns.size() >= 2 &&
        (has_label_column || (!config_.label.given() && holds_class_labels(table)))) {
      raw_.labels = std::move(table);
    } else {
      reporter_.notice(
          "not read: {}, which does not look like a table of ids and labels. To use it, pass it with "
          "--labels or name its column with --label",
          table.name);
    }
  }

  // `name` is the value of an option, or else a file of DATA.
  TypeMatrix load_matrix(const std::string& type, const std::string& name, bool is_option) {
    if (const Input::Content* input = find_input(config_, name)) return {type, name, input->to_matrix(name)};
    const bool is_on_disk = is_option || parts_.is_directory();
    if (is_on_disk) {
      parts_.discard_files({name});
      parts_.paths_read.push_back(name == "-" ? "/dev/stdin" : name);
      if (auto mapped = map_feature_matrix(name)) return {type, name, *std::move(mapped)};
    }
    File file = is_on_disk ? read_file(name) : std::move(parts_.take_files({name})[0]);
    const std::string file_name = file.name;
    if (!has_extension(name, ".mtx")) return {type, file_name, read_feature_matrix(std::move(file))};
    file = unpack_one(std::move(file));
    detect_graph_format(file, reporter_);  // removes a title
    return {type, file_name, matrix_market_features({std::move(file), config_, reporter_})};
  }

  void add_matrix(TypeMatrix loaded) {
    if (!loaded.type.empty()) return raw_.type_matrices.push_back(std::move(loaded));
    raw_.matrix_name = loaded.file_name;
    raw_.matrix = std::move(loaded.matrix);
    raw_.matrix_follows_replaced = false;
  }

  // An option replaces the matrix that DATA has for the same type.
  void read_features() {
    std::set<std::string> given_types;
    for (const auto& [type, path] : parse_typed_paths(*config_.features, config_)) {
      if (!given_types.insert(lower_case(type)).second)
        refuse("--features is given twice for {}; give one matrix for each node type, as TYPE=FILE",
               type.empty() ? "all nodes" : "the type " + quote(type));
      add_matrix(load_matrix(type, path, true));
    }
    if (given_types.contains("")) discard_replaced_files("features");
    for (const std::string& name : parts_.find_file("features")) add_matrix(load_matrix("", name, false));
    const bool may_have_types =
        raw_.nodes && !config_.ignores_node_types() &&
        (raw_.nodes->find(*config_.node_type) != nullptr || raw_.nodes->find(kNodeTypeNames) != nullptr);
    for (const std::string& name : may_have_types ? parts_.list_files() : std::vector<std::string>()) {
      const std::string type = get_matrix_type(name);
      if (given_types.contains(lower_case(type)) && !type.empty()) {
        parts_.discard_files({name});
      } else if (!type.empty()) {
        add_matrix(load_matrix(type, name, false));
      }
    }
  }

  Parts& parts_;
  const ReadConfig& config_;
  SourceMap& source_map_;
  Reporter& reporter_;
  TableLoader loader_;
  RawData raw_;
  bool has_edges_ = false;
};

bool has_dated_labels(const RawData& raw, const ReadConfig& config) {
  if (!raw.labels || !config.time.given() || raw.graphs || raw.labels->find(kGraphNames) != nullptr)
    return false;
  const bool do_nodes_have_times = raw.nodes && raw.nodes->find(*config.time) != nullptr;
  return (!do_nodes_have_times || raw.labels->find(*config.time) != nullptr) &&
         find_query_time_column(*raw.labels, config) != nullptr;
}

// The options that name a column of the label table need not name one of the graph.
Dataset assemble_with_dated_labels(RawData raw, const ReadConfig& config, ReadConfig required,
                                   Reporter& reporter) {
  const Table labels = *std::exchange(raw.labels, std::nullopt);
  ReadConfig local = config;
  for (const auto option : {&ReadConfig::time, &ReadConfig::id, &ReadConfig::split, &ReadConfig::label}) {
    if (labels.find(*(config.*option)) == nullptr) continue;
    required.*option = ReadConfig().*option;
    if (option != &ReadConfig::time && (!raw.nodes || raw.nodes->find(*(config.*option)) == nullptr))
      local.*option = ReadConfig().*option;
  }
  Dataset data = assemble(std::move(raw), local, required, reporter);
  set_dated_labels(data, labels, sequence(data.node_count()), config, reporter);
  return data;
}

}  // namespace

RawData read_parts(Parts& parts, const ReadConfig& config, Reporter& reporter) {
  SourceMap source_map;
  return DataReader(parts, config, source_map, reporter).read();
}

Dataset read_dataset(const std::string& path, const ReadConfig& config, const ReadConfig& required,
                     Reporter& reporter, bool is_for_saved_model) {
  reporter.progress("reading", 0);
  refuse_frame_formats(path);
  const bool is_database_path = DatabaseReader::is_database_path(path, config);
  Parts parts = is_database_path || config.inputs.contains(path) ? Parts(path, {}) : Parts(path);
  Dataset data = with_source_map(reporter, [&](SourceMap& source_map, Reporter& translating_reporter) {
    DatabaseReader database(config, required, is_for_saved_model, source_map, translating_reporter);
    if (is_database_path || database.is_declared_database(parts)) return database.read_dataset(parts);
    DataReader reader(parts, config, source_map, translating_reporter);
    if (!reader.read_named_edges() && !reader.has_graph_parts()) {
      if (reader.list_unnamed_parts().empty()) return database.read_dataset(parts);
      if (std::optional<Dataset> tables = database.read_dataset_if_related(parts)) return *std::move(tables);
    }
    RawData raw = reader.read();
    // A saved model selects its features by name, and may have been trained on any column.
    if (is_for_saved_model) raw.never_features.clear();
    raw.is_for_saved_model = is_for_saved_model;
    reporter.progress("reading", 0.6);
    return has_dated_labels(raw, config)
               ? assemble_with_dated_labels(std::move(raw), config, required, translating_reporter)
               : assemble(std::move(raw), config, required, translating_reporter);
  });
  data.files = std::move(parts.paths_read);
  return data;
}

Table read_edge_table(const std::string& path, const ReadConfig& config, Reporter& reporter) {
  ReadConfig without_header = config;
  without_header.header = ReadConfig().header;
  return with_source_map(reporter, [&](SourceMap& source_map, Reporter& translating_reporter) {
    return TableLoader(without_header, source_map, translating_reporter).load_edge_table(path);
  });
}

Table read_node_table(const std::string& path, const ReadConfig& config, Reporter& reporter) {
  return with_source_map(reporter, [&](SourceMap& source_map, Reporter& translating_reporter) {
    TableLoader loader(config, source_map, translating_reporter);
    return loader.concatenate(loader.load_node_tables(path));
  });
}

}  // namespace hiergraph
