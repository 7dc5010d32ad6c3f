// Any input must give a database with its features, or an InputError. An input is a SQLite file, a schema
// file, or a bundle of tables that may have a schema.json.

#include <cstdint>

#include "bundle.h"
#include "core/parallel.h"
#include "dataset/schema_file.h"
#include "dataset/snapshot.h"
#include "io/loading/read_database.h"
#include "io/sqlite_reader.h"
#include "preprocessing/features.h"

namespace hiergraph::test {
namespace {

void read_database(std::string_view bytes) {
  if (is_inline_schema(bytes)) parse_schema(bytes, "schema.json");
  ReadConfig config;
  if (bytes.size() % 2 == 1) config.time = "date";
  if (bytes.size() % 3 == 1) config.relation = "orders";
  std::vector<File> files;
  for (const File& file :
       has_sqlite_signature(bytes) ? std::vector<File>{{"db", std::string(bytes)}} : unbundle(bytes)) {
    if (file.name != "schema.json") files.push_back({"set/" + file.name, file.bytes});
    if (file.name == "schema.json" && is_inline_schema(file.bytes)) config.schema = file.bytes;
  }
  Reporter reporter;
  SourceMap source_map;
  Parts parts("set", std::move(files));
  const Dataset data = DatabaseReader(config, config, false, source_map, reporter).read_dataset(parts);
  const std::vector<NodeId> nodes = sequence(data.node_count());
  FeatureEncoding::fit(data, nodes, reporter).apply(data, nodes, RowScaling::kUnit);
  if (config.time.given()) take_snapshot(data, 1.6e9);
  parse_schema(format_schema(*data.schema), "schema.json");
}

}  // namespace
}  // namespace hiergraph::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    hiergraph::with_threads(
        1, [&] { hiergraph::test::read_database({reinterpret_cast<const char*>(data), size}); });
  } catch (const hiergraph::InputError&) {  // expected of most inputs
  }
  return 0;
}
