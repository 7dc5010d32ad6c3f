#include "io/writers/parquet_writer.h"

#include <exception>

#include "core/cancellation.h"
#include "core/error.h"
#include "io/parquet_loader.h"

namespace hiergraph {

void write_parquet(const ResultTable& table, const std::string& path, OutputFile& file) {
  std::exception_ptr sink_error;
  const PluginResult<void> result = load_parquet_plugin(path).write_table(table, [&](std::string_view bytes) {
    try {
      if (Reporter* reporter = CancellationScope::get_current_reporter()) reporter->poll_cancellation();
      file.write(bytes);
      return true;
    } catch (...) {
      sink_error = std::current_exception();
      return false;
    }
  });
  if (sink_error) std::rethrow_exception(sink_error);
  if (!result) throw std::runtime_error(fmt::format("cannot write {}: {}", path, result.error()));
}

}  // namespace hiergraph
