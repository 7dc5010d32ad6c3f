// Any input must give features and targets, or an InputError.

#include <cstdint>

#include "bundle.h"
#include "core/parallel.h"
#include "io/loading/read_data.h"
#include "preprocessing/features.h"
#include "preprocessing/targets.h"

namespace hiergraph::test {
namespace {

// Arrays under features.npz/ are packed into that archive.
std::vector<File> files_in(std::string_view bytes) {
  if (!std::string_view(FILE_NAME).empty()) return {{FILE_NAME, std::string(bytes)}};
  constexpr std::string_view kArchive = "features.npz/";
  std::vector<File> files, arrays;
  for (File& file : unbundle(bytes)) {
    const bool is_array = file.name.starts_with(kArchive);
    (is_array ? arrays : files)
        .push_back({is_array ? file.name.substr(kArchive.size()) : "set/" + file.name, file.bytes});
  }
  if (!arrays.empty()) files.push_back({"set/features.npz", pack_zip(arrays)});
  return files;
}

void read(std::string_view bytes) {
  constexpr Index kMostNodes = 10'000;  // more are within the limits, and only slow
  ReadConfig config;
  config.directed = bytes.size() % 2 == 1;
  Reporter reporter;
  Parts parts("set", files_in(bytes));
  RawData raw = read_parts(parts, config, reporter);
  if ((raw.nodes && raw.nodes->rows() > kMostNodes) ||
      row_count(raw.matrix) + column_count(raw.matrix) > kMostNodes)
    return;
  const Dataset data = assemble(std::move(raw), config, config, reporter);
  const std::vector<NodeId> nodes = sequence(data.node_count());
  FeatureEncoding::fit(data, nodes, reporter).apply(data, nodes, RowScaling::kUnit);
  TargetCoding::infer(data, nodes, config, reporter).encode(data, config);
}

}  // namespace
}  // namespace hiergraph::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    hiergraph::with_threads(1, [&] { hiergraph::test::read({reinterpret_cast<const char*>(data), size}); });
  } catch (const hiergraph::InputError&) {  // expected of most inputs
  }
  return 0;
}
