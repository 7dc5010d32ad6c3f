#include "io/loading/database_files.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <regex>

#include "table/find_token.h"

namespace hiergraph {
namespace {

// Returns "orders" for "orders-1", "orders_2024-03" and "orders.part2".
std::string remove_part_number(const std::string& name) {
  constexpr std::size_t kMaxLength = 255;  // bounds the recursion of std::regex
  static const std::regex kNumberedName(
      R"((.*?[^\d])([-_. ]+(part|chunk|shard))?[-_. ]*\d[-_.\d]*(of-\d+)?)");
  std::smatch match;
  return name.size() <= kMaxLength && std::regex_match(name, match, kNumberedName) ? match[1].str() : name;
}

// Returns the directory in which the tables are, with a trailing slash.
std::string find_root_directory(const Parts& parts, const std::vector<std::string>& names) {
  if (parts.is_directory()) return (std::filesystem::path(parts.path()) / "").string();
  std::string root = names.empty() ? "" : names[0];
  for (const std::string& name : names) root.erase(std::ranges::mismatch(root, name).in1, root.end());
  return root.substr(0, root.rfind('/') + 1);
}

bool holds_part_files(const TableFiles& table) {
  return std::ranges::all_of(table.files, [&](const std::string& file) {
    const std::string stem = lower_case(remove_part_number(get_table_name(file)));
    return is_part_file_name(file) || is_hive_partition(file) || stem == lower_case(table.name) ||
           stem == "data";
  });
}

}  // namespace

std::string get_table_name(const std::string& file_name) {
  std::filesystem::path name = std::filesystem::path(file_name).filename();
  for (const std::string_view extensions :
       {".gz|.bz2|.xz|.zst", ".csv|.tsv|.txt|.tab|.psv|.dat|.parquet|.pq|.parq"}) {
    if (name.stem().extension() == ".snappy")
      name.replace_filename(name.stem().stem().concat(name.extension().string()));
    if (std::ranges::contains(split(extensions, '|'), lower_case(name.extension().string())))
      name = name.stem();
  }
  return name.string();
}

std::vector<TableFiles> list_table_files(const Parts& parts, const std::vector<std::string>& option_paths,
                                         std::span<const std::string> known_names) {
  std::vector<std::string> names = parts.list_tables();
  const std::string root = find_root_directory(parts, names);
  std::erase_if(names, [&](const std::string& name) {
    return is_option_path(name, option_paths) || parts.is_own_output(name);
  });
  std::map<std::string, TableFiles> directories, numbered;
  std::vector<TableFiles> tables;
  for (const std::string& file : names) {
    const std::size_t slash = file.find('/', root.size());
    const std::string name = get_table_name(file.substr(0, slash)), stem = remove_part_number(name);
    if (slash != std::string::npos) {
      directories.try_emplace(file.substr(0, slash), name, std::vector<std::string>(), true)
          .first->second.files.push_back(file);
    } else if (stem != name && find_token(known_names, name) == known_names.end()) {
      numbered.try_emplace(stem, stem).first->second.files.push_back(file);
    } else {
      tables.push_back({name, {file}});
    }
  }
  for (TableFiles& table : std::views::values(numbered)) {
    if (table.files.size() == 1 && find_token(known_names, table.name) == known_names.end())
      table.name = get_table_name(table.files[0]);
    tables.push_back(std::move(table));
  }
  for (TableFiles& table : std::views::values(directories)) {
    if (holds_part_files(table)) tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace hiergraph
