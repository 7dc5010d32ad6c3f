// Any model file must give vectors and predictions, or an InputError.

#include <cstdint>

#include "api/tasks.h"
#include "bundle.h"
#include "core/parallel.h"
#include "io/loading/read_data.h"
#include "serialization/model_file.h"
#include "tasks/inference/predictor.h"

namespace hiergraph::test {
namespace {

// The graph on which make_seeds.py trains.
Dataset ring() {
  std::string edges = "source,target\n", nodes = "id,x\n";
  for (int v = 0; v < 16; ++v) {
    edges += fmt::format("{},{}\n", v, (v + 1) % 16);
    nodes += fmt::format("{},{}\n", v, v % 5);
  }
  Reporter reporter;
  Parts parts("ring", {{"edges.csv", edges}, {"nodes.csv", nodes}});
  return assemble(read_parts(parts, {}, reporter), {}, {}, reporter);
}

void apply(std::string_view bytes) {
  static const auto kData = std::make_shared<const Dataset>(ring());
  const ModelState model =
      deserialize({"model.hg", bytes.starts_with("PK") ? std::string(bytes) : pack_zip(unbundle(bytes))},
                  list_task_signatures());
  Reporter reporter;
  const Task& task = get_task(model.task.name);
  const auto data = task.prepare_dataset != nullptr ? task.prepare_dataset(kData, reporter) : kData;
  const Config config;
  const std::unique_ptr<Predictor> predictor = task.make_predictor({model, *data, config, reporter});
  predictor->embed();
  predictor->predict();
}

}  // namespace
}  // namespace hiergraph::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    hiergraph::with_threads(1, [&] { hiergraph::test::apply({reinterpret_cast<const char*>(data), size}); });
  } catch (const hiergraph::InputError&) {  // expected of most inputs
  }
  return 0;
}
