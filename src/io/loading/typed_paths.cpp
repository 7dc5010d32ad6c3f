#include "io/loading/typed_paths.h"

#include <filesystem>
#include <ranges>

#include "core/text.h"
#include "io/file_names.h"

namespace hiergraph {

std::vector<TypedPath> parse_typed_paths(const std::string& values, const ReadConfig& config) {
  std::vector<TypedPath> paths;
  for (const auto characters : std::views::split(values, '\n')) {
    const std::string value(std::from_range, characters);
    const std::size_t separator = value.find('=');
    std::error_code error;
    if (separator == std::string::npos || config.inputs.contains(value) ||
        std::filesystem::exists(value, error)) {
      paths.push_back({"", value});
    } else {
      paths.push_back({value.substr(0, separator), value.substr(separator + 1)});
    }
  }
  return paths;
}

std::string get_matrix_type(const std::string& name) {
  constexpr std::string_view kPrefix = "features-";
  const std::string file_name = std::filesystem::path(name).filename().string(),
                    unpacked = unpacked_name(file_name);
  if (!unpacked.starts_with(kPrefix) || !has_extension(file_name, ".npy|.npz|.mtx")) return "";
  return file_name.substr(kPrefix.size(), unpacked.rfind('.') - kPrefix.size());
}

}  // namespace hiergraph
