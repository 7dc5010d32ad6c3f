#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/reporter.h"
#include "io/archive.h"
#include "io/file_names.h"

namespace hiergraph {

// Returns whether one of `option_paths` is the file `name` or its directory.
bool is_option_path(const std::string& name, const std::vector<std::string>& option_paths);

// The files of DATA: a directory, an archive, one file or an example. The files of a directory are read only
// when they are taken.
class Parts {
 public:
  explicit Parts(const std::string& path);
  Parts(std::string path, std::vector<File> files);

  const std::string& path() const { return path_; }
  bool is_one_file() const { return !is_directory_ && names_.size() == 1; }

  // Returns the bytes of the only file, or none unless `is_one_file()`.
  std::string_view peek_only_file() const {
    return is_one_file() ? members_.at(names_[0]).file.bytes : std::string_view();
  }

  // The names of the files that end so, in any letter case, before any extension of a compression.
  std::vector<std::string> ending_with(std::string_view ending) const;

  // The one such file, if there is any.
  std::optional<File> take_ending(std::string_view ending);

  // Returns the name of the file STEM.* that is nearest to the root, or no name. Throws if two are
  // candidates.
  std::vector<std::string> find_file(std::string_view stem) const;

  // Returns `find_file(stem)` or else, in natural order, the part files STEM-1.*, STEM-2.*, ... or STEM/*.
  std::vector<std::string> find_table(std::string_view stem) const;

  // Returns the names of the files that can be tables, in natural order.
  std::vector<std::string> list_tables() const;

  std::vector<std::string> list_files() const { return names_; }

  // Reads the named files, and removes them from the listing.
  std::vector<File> take_files(const std::vector<std::string>& names);

  // Removes the named files from the listing without reading them.
  void discard_files(const std::vector<std::string>& names);

  // Whether the file is a result that hiergraph wrote, judging by its header.
  bool is_own_output(const std::string& name) const;

  // Whether the file is under a subdirectory that is named after a table, such as "nodes/".
  bool is_in_table_directory(const std::string& name) const;

  bool is_directory() const { return is_directory_; }

  // Warns of the data files that were neither taken nor discarded, except those in `option_paths`.
  void report_unread_files(const std::vector<std::string>& option_paths, Reporter& reporter) const;

  std::vector<std::string> paths_read;

 private:
  void add_members(std::vector<ArchiveMember> members);
  void list_directory();
  std::vector<std::string> find_in_subdirectory(std::string_view stem) const;

  std::string path_;
  bool is_directory_ = false;
  std::vector<std::string> names_;  // of the files that can still be taken, in natural order
  std::vector<std::string> taken_names_;
  std::vector<std::string> unrelated_names_;  // in other subdirectories of a directory that has an edge table
  std::map<std::string, ArchiveMember> members_;  // by name; empty for a directory
};

}  // namespace hiergraph
