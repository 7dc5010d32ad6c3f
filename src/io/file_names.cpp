#include "io/file_names.h"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "core/error.h"
#include "core/text.h"

namespace hiergraph {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Truncated to NAME_MAX, which bounds the recursion of std::regex.
std::string get_base_name(const std::string& name) {
  return unpacked_name(std::filesystem::path(name).filename().string()).substr(0, 255);
}

// Pads each run of digits with zeros to a fixed length.
std::string make_sort_key(std::string_view name) {
  constexpr std::size_t kPaddedLength = 20;
  std::string key;
  while (!name.empty()) {
    const std::size_t digit_count = std::min(name.find_first_not_of(kDigits), name.size());
    if (digit_count > 0) key.append(kPaddedLength - std::min(digit_count, kPaddedLength), '0');
    key += name.substr(0, std::max<std::size_t>(digit_count, 1));
    name.remove_prefix(std::max<std::size_t>(digit_count, 1));
  }
  return key;
}

}  // namespace

std::string unpacked_name(const std::string& name) {
  std::string lower = lower_case(name);
  for (const std::string_view packing : {".gz", ".bz2", ".xz", ".zst"}) {
    if (lower.ends_with(packing)) return lower.substr(0, lower.size() - packing.size());
  }
  return lower;
}

bool has_extension(const std::string& name, std::string_view extensions) {
  const std::string base_name = get_base_name(name);
  return std::ranges::any_of(split(extensions, '|'),
                             [&](std::string_view extension) { return base_name.ends_with(extension); });
}

bool has_stem(const std::string& name, std::string_view stem) {
  return lower_case(std::filesystem::path(name).filename().string()).starts_with(std::string(stem) + ".") &&
         !is_auxiliary_file(name) && !has_numbered_stem(name, stem);
}

bool has_numbered_stem(const std::string& name, std::string_view stem) {
  static const std::regex kNumberSuffix(
      R"((\.[a-z]+)?[-_. ]?(part|chunk|shard)?[-_.]?\d+(-of-\d+)?(\.[a-z]+)?)");
  const std::string base_name = get_base_name(name);
  return base_name.starts_with(stem) && !is_auxiliary_file(name) &&
         std::regex_match(base_name.substr(stem.size()), kNumberSuffix);
}

bool is_part_file_name(const std::string& name) {
  static const std::regex kPartName(
      R"((part|chunk|shard)[-_.]?([mr]-)?\d.*|(data|export)[-_]\d+(\.[a-z]+)?|\d+_\d+|\d+\.part|)"
      R"(([\da-f]{32}-)?\d+\.parquet)");
  return std::regex_match(get_base_name(name), kPartName);
}

bool is_hive_partition(const std::string& name) {
  return std::filesystem::path(name).parent_path().filename().string().contains('=');
}

bool are_part_names(const std::vector<std::string>& names) {
  const auto get_letters = [](const std::string& name) {
    std::string letters = get_base_name(name);
    std::erase_if(letters, [](char c) { return std::string_view("0123456789-_. ").contains(c); });
    return letters;
  };
  return std::ranges::all_of(names, [&](const std::string& name) {
    return is_part_file_name(name) || is_hive_partition(name) ||
           (get_base_name(name).find_first_of(kDigits) != std::string::npos &&
            get_letters(name) == get_letters(names[0]));
  });
}

void check_part_names(const std::vector<std::string>& names) {
  if (names.size() < 2 || are_part_names(names)) return;
  refuse(
      "{} and {} are not named as parts of one table. To read both, number them as part-1.csv and "
      "part-2.csv; to read one, give its own path",
      names.front(), names.back());
}

bool is_auxiliary_file(const std::string& name) {
  static const std::regex kAuxiliaryName(
      R"(_[a-z_]*|_(committed|started)_\d+|readme.*|(licen[cs]e|copying|notice|changelog|citation|makefile|)"
      R"(requirements|md5sums?|sha256sums?)([-.].*)?|.*(~|\.(bak|crc|md5|sha256|md|hg|html)))");
  return std::regex_match(get_base_name(name), kAuxiliaryName);
}

bool is_table_file(const std::string& name) {
  const std::string extension = std::filesystem::path(get_base_name(name)).extension().string();
  return !is_auxiliary_file(name) &&
         (extension.find_first_not_of(kDigits, 1) == std::string::npos ||
          has_extension(
              name,
              ".csv|.tsv|.txt|.tab|.psv|.dat|.part|.edges|.edgelist|.ncol|.adjlist|.sif|.parquet|.pq|.parq"));
}

bool is_data_file(const std::string& name) {
  return is_table_file(name) ||
         (!is_auxiliary_file(name) &&
          has_extension(
              name,
              ".npy|.npz|.mtx|.mm|.mat|.h5|.pt|.pkl|.pickle|.graphml|.graphmlz|.gexf|.xml|.gml|.net|.paj|"
              ".pajek|.clu|.vec|.lgl|.dimacs|.dl|.content|.cites|.nodes|.labels|.feat|.xlsx|.xls|"
              ".ods|.feather|.arrow|.json|.jsonl|.zip|.tar|.tgz"));
}

bool is_naturally_before(const std::string& a, const std::string& b) {
  const auto order = make_sort_key(a) <=> make_sort_key(b);
  return std::is_neq(order) ? std::is_lt(order) : a < b;
}

}  // namespace hiergraph
