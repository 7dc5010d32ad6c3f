#include "io/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <regex>
#include <set>

#include "core/error.h"
#include "core/pages.h"
#include "core/text.h"
#include "io/examples.h"
#include "io/parquet_reader.h"

namespace hiergraph {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExamplePrefix = "example:";
constexpr auto kTableStems = std::to_array<std::string_view>({"edges", "nodes", "labels", "graphs"});

template <class Predicate>
std::vector<std::string> filter_names(const std::vector<std::string>& names, const Predicate& predicate) {
  return {std::from_range, std::views::filter(names, predicate)};
}

// Includes the trailing slash.
std::string get_directory(const std::string& name) { return name.substr(0, name.rfind('/') + 1); }

// Spark writes the parts of "edges.csv" into a directory of that name.
bool is_table_directory(const std::string& component, std::string_view stem) {
  return lower_case(component) == stem || has_stem(component, stem);
}

bool is_hidden_directory(const std::string& component) {
  return is_litter(component) || component == "_temporary" || component == "_delta_log";
}

// Lists files down to `max_depth`, and to any depth under a directory of part files.
std::vector<std::string> list_paths(const std::string& directory, int max_depth) {
  constexpr int kMaxPartitionDepth = 8;
  std::vector<std::string> paths;
  std::error_code error, ignored_error;
  fs::recursive_directory_iterator it(
      directory,
      fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink, error);
  for (; !error && it != fs::recursive_directory_iterator(); it.increment(error)) {
    const std::string component = it->path().filename().string();
    const bool is_hidden = is_hidden_directory(component);
    if (is_hidden || it.depth() >= (component.contains('=') ? kMaxPartitionDepth : max_depth))
      it.disable_recursion_pending();
    if (!is_hidden && !it->is_directory(ignored_error)) paths.push_back(it->path().string());
  }
  if (error) refuse("cannot read {}: {}", directory, error.message());
  std::ranges::sort(paths, is_naturally_before);
  return paths;
}

}  // namespace

bool is_option_path(const std::string& name, const std::vector<std::string>& option_paths) {
  return std::ranges::any_of(option_paths, [&](const std::string& path) {
    std::error_code error;
    return fs::equivalent(path, name, error) || fs::equivalent(path, fs::path(name).parent_path(), error);
  });
}

Parts::Parts(const std::string& path) : path_(path) {
  if (path.starts_with(kExamplePrefix)) {
    *this = Parts(path, example_files(std::string_view(path).substr(kExamplePrefix.size())));
  } else if (std::error_code error; fs::is_directory(path, error)) {
    list_directory();
  } else {
    paths_read.push_back(path == "-" ? "/dev/stdin" : path);
    std::vector<ArchiveMember> members;
    if (has_extension(path, ".npz")) {
      members.push_back({read_file(path)});
    } else {
      members = read_archive(read_file(path));
    }
    if (members.size() > 1)
      std::erase_if(members, [](const ArchiveMember& member) { return is_auxiliary_file(member.file.name); });
    add_members(std::move(members));
  }
}

Parts::Parts(std::string path, std::vector<File> files) : path_(std::move(path)) {
  std::vector<ArchiveMember> members;
  members.reserve(files.size());
  for (File& file : files) members.push_back({std::move(file)});
  add_members(std::move(members));
}

void Parts::add_members(std::vector<ArchiveMember> members) {
  if (members.empty()) return;
  std::string root = get_directory(members[0].file.name);
  for (const ArchiveMember& member : members)
    root.erase(std::ranges::mismatch(root, member.file.name).in1, root.end());
  const std::size_t root_length = get_directory(root).size();
  for (ArchiveMember& member : members) {
    const std::string name = member.file.name;
    if (std::ranges::any_of(fs::path(get_directory(name).substr(root_length)), is_hidden_directory)) continue;
    if (const auto [it, is_new] = members_.try_emplace(name, std::move(member)); is_new) {
      names_.push_back(name);
    } else {
      it->second.error = "the archive has two members of that name; create it again with one";
    }
  }
  std::ranges::sort(names_, is_naturally_before);
}

// The published layouts keep their files in subdirectories, but beside an edge table those are other data
// sets.
void Parts::list_directory() {
  constexpr int kLayoutDepth = 3;  // NAME/split/scaffold/train.csv.gz
  is_directory_ = true;
  const std::size_t root_length = (fs::path(path_) / "").string().size();
  for (std::string& name : list_paths(path_, 1)) {
    const std::size_t slash = name.find('/', root_length);
    const bool is_related = slash == std::string::npos || std::ranges::any_of(kTableStems, [&](auto stem) {
                              return is_table_directory(name.substr(root_length, slash - root_length), stem);
                            });
    (is_related ? names_ : unrelated_names_).push_back(std::move(name));
  }
  if (!find_table("edges").empty()) return;
  unrelated_names_.clear();
  names_ = list_paths(path_, kLayoutDepth);
}

std::vector<std::string> Parts::ending_with(std::string_view ending) const {
  return filter_names(names_, [lower_ending = lower_case(ending)](const std::string& name) {
    return unpacked_name(name).ends_with(lower_ending);
  });
}

std::optional<File> Parts::take_ending(std::string_view ending) {
  const std::vector<std::string> names = ending_with(ending);
  if (names.empty()) return std::nullopt;
  if (names.size() > 1)
    refuse("both {} and {} could be the file *{}; keep one of them there", names[0], names[1], ending);
  return std::move(take_files(names)[0]);
}

std::vector<std::string> Parts::find_file(std::string_view stem) const {
  const auto names = filter_names(names_, [&](const std::string& name) { return has_stem(name, stem); });
  if (names.empty()) return {};
  const std::string& nearest = *std::ranges::min_element(
      names, {}, [](const std::string& name) { return get_directory(name).size(); });
  const std::string directory = get_directory(nearest);
  for (const std::string& other : names) {
    if (other != nearest && (get_directory(other) == directory || !other.starts_with(directory)))
      refuse("both {} and {} could be the {}; keep one of them there", nearest, other, stem);
  }
  return {nearest};
}

std::vector<std::string> Parts::find_table(std::string_view stem) const {
  std::vector<std::string> names = find_file(stem);
  if (!names.empty()) return names;
  names = filter_names(
      names_, [&](const std::string& name) { return has_numbered_stem(name, stem) && is_table_file(name); });
  if (names.empty()) return find_in_subdirectory(stem);
  if (get_directory(names.front()) != get_directory(names.back()))
    refuse("both {} and {} could be the {}; keep one of them there", names.front(), names.back(), stem);
  return names;
}

std::vector<std::string> Parts::find_in_subdirectory(std::string_view stem) const {
  std::string directory;
  std::vector<std::string> names;
  for (const std::string& name : list_tables()) {
    fs::path parent = fs::path(name).parent_path();
    while (parent.filename().string().contains('=')) parent = parent.parent_path();
    if (!is_table_directory(parent.filename().string(), stem)) continue;
    if (directory.empty()) directory = parent.string() + "/";
    if (!name.starts_with(directory))
      refuse("both {} and {} could be the {}; keep one of them there", directory, parent.string(), stem);
    names.push_back(name);
  }
  // A directory that holds another table is a data set that happens to be named STEM.
  if (std::ranges::any_of(taken_names_, [&](const std::string& name) { return name.starts_with(directory); }))
    return {};
  std::erase_if(names, [](const std::string& name) {
    return std::ranges::any_of(
        kTableStems, [&](auto other) { return has_stem(name, other) || has_numbered_stem(name, other); });
  });
  // A directory beside the edge table may be named STEM by coincidence.
  if (stem != "edges" && !are_part_names(names)) return {};
  return names;
}

bool Parts::is_in_table_directory(const std::string& name) const {
  const fs::path directory = get_directory(name.substr(std::min(path_.size(), name.size())));
  return std::ranges::any_of(directory, [](const std::string& component) {
    return std::ranges::any_of(kTableStems, [&](auto stem) { return is_table_directory(component, stem); });
  });
}

std::vector<std::string> Parts::list_tables() const { return filter_names(names_, is_table_file); }

std::vector<File> Parts::take_files(const std::vector<std::string>& names) {
  std::vector<File> files;
  for (const std::string& name : names) {
    if (is_directory_) {
      files.push_back(read_file(paths_read.emplace_back(name)));
      continue;
    }
    ArchiveMember& member = members_.at(name);
    if (!member.error.empty()) refuse("cannot read {}: {}", name, member.error);
    files.push_back(std::move(member.file));
  }
  discard_files(names);
  return files;
}

void Parts::discard_files(const std::vector<std::string>& names) {
  const std::set<std::string> discarded(names.begin(), names.end());
  std::erase_if(names_, [&](const std::string& name) { return discarded.contains(name); });
  taken_names_.append_range(discarded);
}

bool Parts::is_own_output(const std::string& name) const {
  // Predictions, communities and embeddings, as CSV, TSV, JSON Lines or GraphML.
  static const std::regex kOutputHeader(
      R"re(^(id|graph)([,\t](type|side|graph))*[,\t])re"
      R"re((label[,\t]probability|(value|label)[,\t]known|level1|v0[,\t]v1)|)re"
      R"re(^\{"(id|graph)":.*"(known|level1|v0)":|)re"
      R"re(<key id="c\d+" for="(node|edge)" attr.name="(level1|probability|score|known|v0)")re");
  const std::string ids_name = fs::path(name).replace_extension(".ids.csv").string();
  std::error_code error;
  if (name.ends_with(".ids.csv") ||
      (name.ends_with(".npy") && (is_directory_ ? fs::exists(ids_name, error) : members_.contains(ids_name))))
    return true;
  if (has_parquet_name(name)) {
    if (!is_directory_) return is_parquet_output(members_.at(name).file.bytes);
    const auto file = MappedFile::open(name, 1);
    return file != nullptr && is_parquet_output(file->bytes());
  }
  std::string prefix(512, '\0');
  if (!is_directory_) {
    prefix = members_.at(name).file.bytes.substr(0, prefix.size());
  } else if (fs::is_regular_file(name, error)) {
    std::ifstream(name, std::ios::binary).read(prefix.data(), std::ssize(prefix));
  }
  return std::regex_search(prefix, kOutputHeader);
}

void Parts::report_unread_files(const std::vector<std::string>& option_paths, Reporter& reporter) const {
  constexpr std::size_t kMaxListedNames = 20;
  const auto is_unread = [&](const std::string& name) {
    if (!is_data_file(name) || (!is_directory_ && members_.at(name).is_link_target)) return false;
    return !is_option_path(name, option_paths) && !is_own_output(name);
  };
  std::vector<std::string> unread_names;
  for (const std::vector<std::string>* names : {&names_, &unrelated_names_}) {
    for (const std::string& name : *names) {
      if (unread_names.size() <= kMaxListedNames && is_unread(name)) unread_names.push_back(name);
    }
  }
  if (unread_names.empty()) return;
  if (unread_names.size() > kMaxListedNames) unread_names.back() = "and more";
  reporter.notice(
      "not read: {}. To use a file, pass it as DATA or with --nodes, --labels, --graphs or --features",
      fmt::join(unread_names, ", "));
}

}  // namespace hiergraph
