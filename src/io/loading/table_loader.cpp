#include "io/loading/table_loader.h"

#include <ranges>

#include "core/error.h"
#include "io/loading/edge_file.h"
#include "io/loading/input.h"

namespace hiergraph {

std::vector<File> TableLoader::read_part_files(const std::string& path, bool is_edge_table) {
  refuse_frame_formats(path);
  Parts parts(path);
  const std::vector<std::string> names = parts.is_one_file() ? parts.list_files() : parts.list_tables();
  if (names.empty()) refuse("{} holds no table; it should hold part files such as part-00000.csv", path);
  if (is_edge_table) check_part_names(names);
  std::vector<File> files = parts.take_files(names);
  parts.report_unread_files({}, reporter_);
  paths_read.append_range(parts.paths_read);
  return files;
}

Table TableLoader::load_edge_table(const std::string& path) {
  if (const Input::Content* input = find_input(config_, path))
    return drop_row_index(input->to_edge_table(path));
  return parse_edge_table(read_part_files(path, true), config_, source_map_, reporter_);
}

std::vector<Table> TableLoader::load_node_tables(const std::string& paths) {
  std::vector<Table> tables;
  for (const auto characters : std::views::split(paths, '\n')) {
    const std::string path(std::from_range, characters);
    if (const Input::Content* input = find_input(config_, path)) {
      tables.push_back(input->to_table(path));
    } else {
      tables.append_range(
          std::views::as_rvalue(parse_node_tables(read_part_files(path), config_, source_map_, reporter_)));
    }
  }
  return tables;
}

Table TableLoader::concatenate(std::vector<Table> tables) {
  if (tables.size() == 1) return std::move(tables[0]);
  for (const Table& table : tables) {
    if (tables[0].columns.empty() || table.find(tables[0].columns[0].name) == nullptr)
      refuse("{} and {} have different headers; give the parts of a table the same one", tables[0].name,
             table.name);
  }
  return concatenate_tables(tables, source_map_);
}

}  // namespace hiergraph
