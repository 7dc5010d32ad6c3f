#pragma once

#include <string>
#include <string_view>

namespace hiergraph {

// A file that appears whole, on `commit`, or not at all. Standard output, a pipe or a device is written
// directly. Control characters other than tab and line feed are escaped if it is a terminal.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

  static bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

 private:
  [[noreturn]] void fail() const;

  std::string path_, temporary_;
  int descriptor_ = -1;
  bool is_terminal_ = false;
};

}  // namespace hiergraph
