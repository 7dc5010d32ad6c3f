#include "io/parquet_loader.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <filesystem>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace hiergraph {
namespace {

constexpr const char* kPluginFileName = "libhiergraph_parquet.so";

// Returns the directory of the executable or Python module that this code is linked into.
std::filesystem::path get_binary_directory() {
  Dl_info symbol{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&get_binary_directory), &symbol, &map, RTLD_DL_LINKMAP);
  const std::string name = map != nullptr ? static_cast<link_map*>(map)->l_name : "";
  std::error_code error;
  return std::filesystem::canonical(name.empty() ? "/proc/self/exe" : name, error).parent_path();
}

// Searches beside the binary, and where `cmake --install`, pip and auditwheel put the plugin. Otherwise
// returns the bare file name, for the dynamic linker's own search.
std::string find_plugin_path() {
  const std::filesystem::path directory = get_binary_directory();
  std::vector<std::string> patterns;
  if (!directory.empty()) patterns.emplace_back(".");
  if (directory.filename() == "bin")
    patterns.append_range(
        std::array{"../lib*/hiergraph", "../lib/*/hiergraph", "../lib*/python3*/*-packages/hiergraph"});
  if (directory.filename() == "hiergraph.scripts") patterns.emplace_back("../hiergraph");
  std::string escaped_directory = directory.string();
  for (const std::string special : {"\\", "*", "?", "["})
    replace_all(escaped_directory, special, "\\" + special);
  for (const std::string& pattern : patterns) {
    glob_t matches{};
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
    if (glob(fmt::format("{}/{}/{}", escaped_directory, pattern, kPluginFileName).c_str(), 0, nullptr,
             &matches) == 0)
      return matches.gl_pathv[0];
  }
  return kPluginFileName;
}

const ParquetPlugin& open_plugin(const std::string& path) {
  void* library = dlopen(find_plugin_path().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "hiergraph_get_parquet_plugin_v1") : nullptr;
  if (entry == nullptr) {
    refuse(
        "{}: Parquet requires Apache Arrow's library, which could not be loaded ({}). Run "
        "pip install 'hiergraph[parquet]' for the Python package, or make in a checkout",
        path, dlerror());
  }
  return *reinterpret_cast<decltype(&hiergraph_get_parquet_plugin_v1)>(entry)();
}

}  // namespace

const ParquetPlugin& load_parquet_plugin(const std::string& path) {
  static const ParquetPlugin& plugin = open_plugin(path);  // retried after an exception
  return plugin;
}

}  // namespace hiergraph
