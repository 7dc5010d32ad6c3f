#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "hiergraph/hiergraph.h"

namespace hiergraph::test {
namespace {

// Each thread uses no others, so the thread sanitizer needs no instrumented scheduler.
Options make_serial_options() {
  Options options;
  options.threads = 1;
  return options;
}

void run_readers_and_writer(BoundModel bound) {
  constexpr int kBatchCount = 10;
  std::atomic<int> added_count = 0;
  const auto read = [&] {
    for (int count = 0; count < kBatchCount;) {
      count = added_count;
      Options request;
      request.for_ = count == 0 ? std::string("0") : "new" + std::to_string(count - 1);
      EXPECT_EQ(bound.predict(request).table.rows(), 10U);
    }
  };
  const std::jthread first(read), second(read), third(read);
  for (; added_count < kBatchCount; ++added_count) {
    const std::string id = "new" + std::to_string(added_count);
    Options options;
    options.inputs["rows"]
        .add("source", std::vector<std::string_view>{id, id})
        .add("target", std::vector<std::string_view>{"0", "1"});
    EXPECT_NO_THROW(bound.add_edges("rows", options));
  }
}

TEST(BoundModel, ServesReadersWhileEdgesAreAdded) {
  Options options = make_serial_options();
  options.epochs = 1;
  options.no_baselines = true;
  std::vector<std::int64_t> sources, targets;
  for (std::int64_t v = 0; v < 24; ++v) {
    sources.push_back(v);
    targets.push_back((v + 1) % 24);
  }
  options.inputs["ring"].add("source", sources).add("target", targets);
  const Data data = Data::read("ring", options);
  run_readers_and_writer(Model::train_links(data, options).model.bind(data, make_serial_options()));
}

}  // namespace
}  // namespace hiergraph::test
