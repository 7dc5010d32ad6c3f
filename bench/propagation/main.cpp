// Compares multilevel and flat propagation of 200 smooth generated labels, in accuracy and in CPU time on one
// thread. Usage: propagation_benchmark DATA [REACH] [SEED]

#include <fmt/core.h>

#include <cstdio>
#include <ctime>
#include <string>
#include <utility>

#include "autograd/eager.h"
#include "clustering/coarsening.h"
#include "core/parallel.h"
#include "evaluation/metrics.h"
#include "io/loading/read_data.h"
#include "models/label_spreading.h"
#include "models/propagation.h"

namespace hiergraph::bench {
namespace {

constexpr NodeId kClassCount = 16, kLabelCount = 200;

double get_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Returns for each node the nearest of kClassCount random nodes, or kNone if none is in its component.
std::vector<NodeId> generate_classes(const Graph& graph, Random& random) {
  std::vector<NodeId> classes(graph.rows(), kNone), queue;
  for (NodeId label = 0; label < kClassCount; ++label)
    classes[queue.emplace_back(random.below(graph.rows()))] = label;
  for (std::size_t head = 0; head < queue.size(); ++head) {
    for (const NodeId u : graph.indices_of(queue[head])) {
      if (classes[u] != kNone) continue;
      classes[u] = classes[queue[head]];
      queue.push_back(u);
    }
  }
  return classes;
}

class Benchmark {
 public:
  Benchmark(const Graph& graph, double reach, std::uint64_t seed)
      : graph_(graph), reach_(reach), labels_(graph.rows(), kClassCount) {
    Random random(seed, "generated labels");
    classes_ = generate_classes(graph, random);
    test_nodes_ = sequence(graph.rows());
    std::erase_if(test_nodes_, [&](NodeId v) { return classes_[v] == kNone; });
    random.shuffle(test_nodes_);
    for (NodeId i = 0; i < kLabelCount && test_nodes_.size() > 1; ++i) {
      labels_[test_nodes_.back()][classes_[test_nodes_.back()]] = 1;
      test_nodes_.pop_back();
    }
  }

  // Runs the iteration of the label-spreading baseline to its stopping rule. Returns the seconds.
  double run_flat_iteration() const {
    const double alpha = reach_ / (1 + reach_);
    const Index step_count = spreading_steps(alpha);
    SparseMatrix walk = graph_;
    const std::vector<double> degrees = row_sums(graph_);
    for (NodeId v = 0; v < walk.rows(); ++v) {
      for (float& weight : walk.values_of(v))
        weight = weight > 0 ? static_cast<float>(weight / degrees[v]) : 0;
    }
    Matrix scores = labels_, next = labels_;
    double seconds = 0;
    for (Index step = 1, next_report = 16; step <= step_count; ++step) {
      const double start = get_cpu_seconds();
      nn::multiply(walk, scores.view(), next.view(), static_cast<float>(alpha), {.add = labels_.view()});
      std::swap(scores, next);
      seconds += get_cpu_seconds() - start;
      if (step != next_report && step != step_count) continue;
      print_row(fmt::format("flat iteration, {} steps", step), scores, seconds, 0);
      next_report *= 2;
    }
    return seconds;
  }

  // The time includes the construction of the propagator, but not that of `hierarchy`.
  void run_propagator(const Hierarchy& hierarchy, int cycle_count, double flat_seconds) const {
    const double start = get_cpu_seconds();
    const Matrix scores = Propagator(graph_, hierarchy, cycle_count).smooth(labels_, reach_);
    const double seconds = get_cpu_seconds() - start;
    print_row(fmt::format("{}, cycle_count {}",
                          hierarchy.depth() > 0 ? "multilevel" : "flat conjugate gradients", cycle_count),
              scores, seconds, flat_seconds / seconds);
  }

 private:
  void print_row(const std::string& method, const Matrix& scores, double seconds, double speedup) const {
    double hits = 0;
    for (const NodeId v : test_nodes_) hits += largest_column(scores.row(v)) == classes_[v] ? 1 : 0;
    fmt::print("| {} | {:.2f} | {:.3f} | {} |\n", method,
               100 * hits / static_cast<double>(test_nodes_.size()), seconds,
               speedup > 0 ? fmt::format("{:.0f}x", speedup) : "");
  }

  const Graph& graph_;
  double reach_;
  Matrix labels_;
  std::vector<NodeId> classes_, test_nodes_;
};

void run_benchmark(const std::string& path, double reach, std::uint64_t seed) {
  const Config config;
  Reporter reporter;
  const Dataset data = read_dataset(path, config, config, reporter);
  const Benchmark benchmark(data.graph, reach, seed);
  fmt::print(
      "| method | accuracy | CPU seconds | speedup over the last flat iteration |\n|---|---|---|---|\n");
  const double flat_seconds = benchmark.run_flat_iteration();
  for (const int cycle_count : {6, 12, 24, 48}) benchmark.run_propagator({}, cycle_count, flat_seconds);
  const double start = get_cpu_seconds();
  const Hierarchy hierarchy = coarsen_graph(data.graph, {seed});
  fmt::print("| building the hierarchy | | {:.3f} | |\n", get_cpu_seconds() - start);
  for (const int cycle_count : {1, 2, 3, 4, 6, 12})
    benchmark.run_propagator(hierarchy, cycle_count, flat_seconds);
}

}  // namespace
}  // namespace hiergraph::bench

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) {
    std::fputs("usage: propagation_benchmark DATA [REACH] [SEED]\n", stderr);
    return 2;
  }
  try {
    hiergraph::with_threads(1, [&] {
      hiergraph::bench::run_benchmark(argv[1], argc > 2 ? std::stod(argv[2]) : 1000,
                                      argc > 3 ? std::stoull(argv[3]) : 0);
    });
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
