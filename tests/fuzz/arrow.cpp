// Arrow validates the offsets of a Parquet file, but not its values or pandas' metadata. Any of those must
// give columns or an InputError.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "hiergraph/error.h"
#include "table/arrow_import.h"
#include "table/pandas_index.h"
#include "table/times.h"

namespace hiergraph::test {
namespace {

// A format, and the bytes of one value.
constexpr auto kFormats = std::to_array<std::pair<const char*, Index>>({{"b", 1},
                                                                        {"c", 1},
                                                                        {"I", 4},
                                                                        {"l", 8},
                                                                        {"L", 8},
                                                                        {"e", 2},
                                                                        {"f", 4},
                                                                        {"g", 8},
                                                                        {"d:9,2,32", 4},
                                                                        {"d:38,0", 16},
                                                                        {"tdD", 4},
                                                                        {"tdm", 8},
                                                                        {"d:70,-9,256", 32},
                                                                        {"tss:", 8},
                                                                        {"tsn:UTC", 8},
                                                                        {"tts", 4},
                                                                        {"ttn", 8},
                                                                        {"tDm", 8},
                                                                        {"w:3", 3}});

// The first byte selects the format. The others serve as the validity, the values and the metadata.
void import_bytes(std::string_view bytes) {
  const auto [format, value_size] = kFormats[static_cast<unsigned char>(bytes[0]) % kFormats.size()];
  bytes.remove_prefix(1);
  std::string metadata;
  const auto append_size = [&](std::size_t size) {
    metadata.append_range(std::bit_cast<std::array<char, 4>>(static_cast<std::int32_t>(size)));
  };
  append_size(1);
  for (const std::string_view text : {std::string_view("pandas"), bytes}) {
    append_size(text.size());
    metadata += text;
  }
  std::array<const void*, 2> buffers{bytes.begin(), bytes.begin()};
  ArrowSchema schema{};
  schema.format = format;
  schema.metadata = metadata.data();
  ArrowArray array{};
  array.length = std::ssize(bytes) / value_size;
  array.null_count = -1;
  array.n_buffers = buffers.size();
  array.buffers = buffers.data();

  Table table;
  table.columns.push_back(import_arrow_column("x", schema, array.length, [&](const ChunkConsumer& consume) {
    consume({schema, array, 0, array.length / 2});
    consume({schema, array, array.length / 2, array.length - array.length / 2});
  }));
  restore_pandas_index(table, schema);
  for (const Column& column : table.columns) {
    if (std::ranges::any_of(column.cells, [](std::string_view cell) { return cell.contains('\0'); }))
      std::abort();
    read_times(table, column, DateOrder::kInferred);
  }
}

}  // namespace
}  // namespace hiergraph::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    if (size > 0) hiergraph::test::import_bytes({reinterpret_cast<const char*>(data), size});
  } catch (const hiergraph::InputError&) {  // expected of many inputs
  }
  return 0;
}
