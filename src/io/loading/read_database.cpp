#include "io/loading/read_database.h"

#include <algorithm>
#include <ranges>

#include "dataset/database/key_names.h"
#include "dataset/schema/edge_columns.h"
#include "dataset/schema_file.h"
#include "io/loading/database_files.h"
#include "io/loading/edge_file.h"
#include "io/loading/input.h"
#include "io/loading/table_loader.h"
#include "io/sqlite_reader.h"

namespace hiergraph {
namespace {

SchemaOverrides load_schema(const std::string& value) {
  return is_inline_schema(value) ? parse_schema(value, "the schema")
                                 : parse_schema(read_file(value).bytes, value);
}

auto list_table_inputs(const std::string& path, const ReadConfig& config) {
  return std::views::filter(
      config.inputs, [prefix = path + "/"](const auto& entry) { return entry.first.starts_with(prefix); });
}

bool have_same_columns(const Table& a, const Table& b) {
  return std::ranges::is_permutation(a.get_column_names(), b.get_column_names());
}

// Returns whether a column is named as the id of a table with other columns.
bool has_named_reference(const Database& database) {
  const std::vector<TableSchema> schemas = database.list_schemas();
  for (const DatabaseTable& parent : database.tables) {
    const TableName name(parent.schema.name, schemas);
    for (const DatabaseTable& child : database.tables) {
      if (have_same_columns(parent.table, child.table)) continue;
      if (std::ranges::any_of(child.table.columns,
                              [&](const Column& column) { return name.is_id_name(KeyName(column.name)); }))
        return true;
    }
  }
  return false;
}

}  // namespace

DatabaseReader::DatabaseReader(const ReadConfig& config, const ReadConfig& required, bool is_for_saved_model,
                               SourceMap& source_map, Reporter& reporter)
    : config_(config),
      required_(required),
      source_map_(source_map),
      reporter_(reporter),
      raw_{.is_for_saved_model = is_for_saved_model} {
  if (config.schema.given()) raw_.overrides = load_schema(*config.schema);
  if (required.schema.given() && *required.schema != *config.schema)
    raw_.overrides.merge(load_schema(*required.schema));
}

bool DatabaseReader::is_database_path(const std::string& path, const ReadConfig& config) {
  return !config.inputs.contains(path) && (!list_table_inputs(path, config).empty() || is_sqlite_file(path));
}

bool DatabaseReader::is_declared_database(const Parts& parts) const {
  return config_.schema.given() || has_sqlite_signature(parts.peek_only_file());
}

bool DatabaseReader::is_selected(const std::string& name, bool is_view) const {
  const TableOverrides* given = raw_.overrides.find_table(name);
  if (given != nullptr || (!is_view && !raw_.overrides.is_complete))
    return given == nullptr || !given->is_skipped;
  if (!is_view) reporter_.notice("not read: the table {}, which the schema does not list", quote(name));
  return false;
}

void DatabaseReader::read_table_files(Parts& parts, Database& database) {
  const std::vector<std::string> known_names(
      std::from_range, std::views::transform(raw_.overrides.tables, &TableOverrides::name));
  TableLoader loader(config_, source_map_, reporter_);
  for (const TableFiles& files : list_table_files(parts, config_.option_paths, known_names)) {
    if (lower_case(files.name) == "labels" && raw_.overrides.find_table(files.name) == nullptr) {
      label_files_ = files.files;
      continue;
    }
    if (!is_selected(files.name, false)) {
      parts.discard_files(files.files);
      continue;
    }
    std::vector<Table> tables =
        parse_database_tables(parts.take_files(files.files), config_, source_map_, reporter_);
    // Names such as "t1" and "t2" are those of different tables if the columns differ.
    if (!files.is_directory && !std::ranges::contains(known_names, files.name) &&
        !std::ranges::all_of(tables,
                             [&](const Table& table) { return have_same_columns(table, tables[0]); })) {
      for (Table& table : tables)
        database.tables.push_back({.schema = {get_table_name(table.name)}, .table = std::move(table)});
    } else {
      database.tables.push_back({.schema = {files.name}, .table = loader.concatenate(std::move(tables))});
    }
    reporter_.progress("reading", 0.3);
  }
}

Database DatabaseReader::read_tables(Parts& parts) {
  const std::string& path = parts.path();
  const TableFilter filter = [&](const std::string& name, bool is_view) {
    return is_selected(name, is_view);
  };
  Database database{path};
  for (const auto& [name, input] : list_table_inputs(path, config_)) {
    const std::string table_name = name.substr(path.size() + 1);
    if (is_selected(table_name, false))
      database.tables.push_back({.schema = {table_name}, .table = input.content().to_table(table_name)});
  }
  if (!database.tables.empty()) return database;
  if (has_sqlite_signature(parts.peek_only_file()))
    return read_sqlite_image(std::move(parts.take_files(parts.list_files())[0]), filter, reporter_);
  if (is_sqlite_file(path)) return read_sqlite_file(parts.paths_read.emplace_back(path), filter, reporter_);
  if (parts.is_one_file() || config_.inputs.contains(path)) {
    refuse("{}, but {} is one table; give a directory of tables or a SQLite file as DATA",
           raw_.is_for_saved_model && !required_.schema.given() ? "the model was trained on a database"
                                                                : "--schema describes a database",
           path);
  }
  read_table_files(parts, database);
  return database;
}

Dataset DatabaseReader::assemble_tables(Database database, Parts& parts) {
  if (database.tables.empty())
    refuse(
        "{} has no edge table and no other table; name an edge table edges.csv, or give the file itself as "
        "DATA",
        parts.path());
  raw_.database = std::move(database);
  TableLoader loader(config_, source_map_, reporter_);
  if (config_.labels.given()) {
    raw_.labels = loader.concatenate(loader.load_node_tables(*config_.labels));
    if (raw_.labels->header == Header::kUnsure && raw_.labels->rows() > 0)
      raw_.labels->promote_first_row_to_header();
  } else if (!label_files_.empty() && !config_.edge_label.given() &&
             (!config_.label.given() || raw_.database.find_columns(*config_.label).empty())) {
    raw_.labels = loader.concatenate(
        parse_database_tables(parts.take_files(label_files_), config_, source_map_, reporter_));
    config_.labels = raw_.labels->name;
  }
  parts.paths_read.append_range(loader.paths_read);
  parts.report_unread_files(config_.option_paths, reporter_);
  reporter_.progress("reading", 0.6);
  return assemble_database(std::move(raw_), config_, required_, reporter_);
}

Dataset DatabaseReader::read_dataset(Parts& parts) { return assemble_tables(read_tables(parts), parts); }

std::optional<Dataset> DatabaseReader::read_dataset_if_related(Parts& parts) {
  const std::vector<TableFiles> files = list_table_files(parts, config_.option_paths, {});
  if (files.size() < 2) return std::nullopt;
  Parts copy = parts;
  Database database;
  try {
    database = read_tables(copy);
  } catch (const InputError&) {
    return std::nullopt;  // the reader of edges reports the error if it is in a part file
  }
  std::vector<const Table*> directories;
  for (const TableFiles& table : files) {
    if (const DatabaseTable* found = database.find_table(table.name); table.is_directory && found != nullptr)
      directories.push_back(&found->table);
  }
  const auto lacks_endpoint = [&](const Table* table) {
    return std::ranges::any_of(likely_endpoints(*directories[0]), [&](const Column* endpoint) {
      return table->find(endpoint->name) == nullptr;
    });
  };
  if (!has_named_reference(database) && std::ranges::none_of(directories, lacks_endpoint))
    return std::nullopt;
  parts = std::move(copy);
  return assemble_tables(std::move(database), parts);
}

}  // namespace hiergraph
