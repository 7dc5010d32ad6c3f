// Times each kernel of an epoch of the paper's HC-GNN, beside the time that arithmetic or memory would allow.
// Usage: roofline DATA WIDTH THREADS [FEATURES]

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "core/parallel.h"
#include "execution/model_input.h"
#include "io/loading/read_data.h"
#include "models/make_hierarchy.h"
#include "preprocessing/split.h"
#include "roofline/peaks.h"
#include "tasks/node/objective.h"

namespace hiergraph::bench {
namespace {

using namespace kernels;

// The arithmetic, and the bytes if each operand crosses once.
struct Cost {
  std::string name = "others";
  double flops = 0, bytes = 0;
};

double bytes_of(std::initializer_list<ConstView> views) {
  double total = 0;
  for (const ConstView view : views) total += view ? 4.0 * view.size() : 0;
  return total;
}
double bytes_of(const SparseView& m) { return 8.0 * (m.rows + m.entries); }
double bytes_of(const Sink& sink) { return bytes_of({sink.view, sink.finish().add}); }

Cost cost_of(const auto& /*other*/) { return {}; }
Cost cost_of(const Matmul& k) {
  return {fmt::format("dense product, {} rows", k.a.rows), 2.0 * k.a.rows * k.a.columns * k.out.columns,
          bytes_of({k.a, k.b, k.out, k.finish.add})};
}
Cost cost_of(const MatmulTransposed& k) {
  return {fmt::format("transposed product, {} rows", k.a.rows), 2.0 * k.a.rows * k.a.columns * k.b.columns,
          bytes_of({k.a, k.b}) + bytes_of(k.out)};
}
Cost cost_of(const SparseProduct& k) {
  return {fmt::format("sparse product, {} x {}, {} entries", k.out.rows, k.x.rows, k.matrix.entries),
          2.0 * k.matrix.entries * k.x.columns, bytes_of(k.matrix) + bytes_of({k.x, k.out, k.finish.add})};
}
Cost cost_of(const Attention& k) {
  return {fmt::format("attention, {} rows", k.out.rows),
          2.0 * (k.in.weights.columns + 2 * k.out.rows) * k.out.columns,
          bytes_of(k.in.pattern) + bytes_of({k.in.sources, k.in.targets, k.in.weights, k.in.slopes, k.out})};
}
Cost cost_of(const AttentionBackward& k) {
  return {fmt::format("attention backward, {} rows", k.gradient.rows),
          4.0 * (k.in.weights.columns + 2 * k.gradient.rows) * k.gradient.columns,
          2 * bytes_of(k.in.pattern) +
              bytes_of({k.in.sources, k.in.targets, k.in.weights, k.in.slopes, k.gradient}) +
              bytes_of(k.target_gradient) + bytes_of(k.source_gradient)};
}
Cost cost_of(const FinishBackward& k) {
  return {fmt::format("bias and ReLU backward, {} rows", k.gradient.rows), 0,
          bytes_of({k.gradient, k.relu_output, k.relu_output})};
}
Cost cost_of(const Normalize& k) { return {"normalise", 0, bytes_of({k.x, k.out})}; }
Cost cost_of(const NormalizeBackward& k) {
  return {"normalise backward", 0, bytes_of({k.x, k.gradient}) + bytes_of(k.x_gradient)};
}
Cost cost_of(const Loss& k) { return {"loss", 0, bytes_of({k.outputs, k.gradient})}; }
Cost cost_of(const Adam& k) { return {"Adam", 0, 7 * bytes_of({k.weights})}; }

struct Launch {
  Cost cost;
  std::vector<double> seconds{};
};

// The last program that it prepares is the epoch.
class TimedDevice : public HostDevice {
 public:
  explicit TimedDevice(std::vector<Launch>& launches)
      : HostDevice([this](const Kernel& kernel) { time(kernel); }), launches_(launches) {}

  std::function<void()> prepare(std::vector<Kernel> kernels) override {
    launches_.clear();
    next_ = 0;
    for (const Kernel& kernel : kernels)
      launches_.push_back({std::visit([](const auto& k) { return cost_of(k); }, kernel)});
    return HostDevice::prepare(std::move(kernels));
  }

 private:
  void time(const Kernel& kernel) {
    const Stopwatch clock;
    run_cpu(kernel);
    launches_[next_++ % launches_.size()].seconds.push_back(clock.seconds());
  }

  std::vector<Launch>& launches_;
  std::size_t next_ = 0;
};

std::vector<Launch> time_epochs(const std::string& path, const Config& config) {
  Reporter quiet;
  const Dataset data = read_dataset(path, config, config, quiet);
  const std::vector<NodeId> nodes = sequence(data.node_count());
  const ModelState model{.config = config,
                         .encoding = FeatureEncoding::fit(data, nodes, quiet),
                         .coding = TargetCoding::infer(data, nodes, config, quiet)};
  const Targets targets = model.coding.encode(data, config);
  const Split split = make_splits(data, model.coding, config, quiet)[0];
  const LevelGraph graph(data.graph, make_hierarchy(data, data.graph, config, quiet), 1, 1);
  const SparseMatrix none;
  const std::unique_ptr<Objective> objective =
      make_node_task(model, {targets.values, split, nodes}, {})
          .make_objective(make_input(model, {data, nodes, graph, none, none}), graph.node_of_row());

  std::vector<Launch> launches;
  nn::Weights weights, moments;
  nn::Tape tape(std::make_unique<TimedDevice>(launches));
  nn::Parameters parameters(tape, weights, 0);
  objective->record_evaluation(tape, parameters);
  objective->record_loss(tape, parameters, tape.temporary(1, 1));
  tape.backward();
  parameters.record_update({0.001F}, moments);
  const nn::Section epoch = tape.end_section();
  tape.plan();
  const Stopwatch clock;
  for (int i = 0; i < 9 || clock.seconds() < 1; ++i) tape.run(epoch);
  for (Launch& launch : launches) std::ranges::sort(launch.seconds);
  return launches;
}

void print_table(const std::vector<Launch>& launches) {
  const double flops = peak_flops(), bandwidth = peak_bandwidth();
  struct Row {
    double count = 0, seconds = 0, arithmetic = 0, memory = 0;
  };
  std::map<std::string, Row> rows;
  double total = 0, total_bound = 0;
  for (const auto& [cost, seconds] : launches) {
    const double median = seconds[seconds.size() / 2];
    Row& row = rows[cost.name];
    row = {row.count + 1, row.seconds + median, row.arithmetic + cost.flops / flops,
           row.memory + cost.bytes / bandwidth};
    total += median;
    total_bound += std::max(cost.flops / flops, cost.bytes / bandwidth);
  }
  fmt::print(
      "\n{} threads: {:.0f} GFLOP/s, {:.1f} GB/s. {} launches take {:.3f} ms, at {:.0f}% of their bound.\n\n",
      thread_count(), flops / 1e9, bandwidth / 1e9, launches.size(), 1e3 * total, 100 * total_bound / total);
  fmt::print(
      "| kernel | launches | ms | of the epoch | bound by | of its bound |\n| --- | --- | --- | --- | --- | "
      "--- |\n");
  for (const auto& [name, row] : rows) {
    if (row.seconds < 0.015 * total) continue;
    fmt::print("| {} | {} | {:.3f} | {:.0f}% | {} | {:.0f}% |\n", name, row.count, 1e3 * row.seconds,
               100 * row.seconds / total, row.arithmetic > row.memory ? "arithmetic" : "memory",
               100 * std::max(row.arithmetic, row.memory) / row.seconds);
  }
}

}  // namespace
}  // namespace hiergraph::bench

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: roofline DATA WIDTH THREADS [FEATURES]");
  hiergraph::Config config;
  config.width = std::stoi(argv[2]);
  if (argc > 4) config.features = argv[4];
  hiergraph::with_threads(std::stoi(argv[3]), [&] {
    hiergraph::bench::print_table(hiergraph::bench::time_epochs(argv[1], config));
  });
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
