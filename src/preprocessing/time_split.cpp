#include "preprocessing/time_split.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/error.h"
#include "core/random.h"

namespace hiergraph {
namespace {

double find_latest_time(const std::vector<double>& times, std::span<const NodeId> nodes) {
  double latest = std::numeric_limits<double>::lowest();
  for (const NodeId v : nodes) latest = std::max(latest, times[v]);
  return latest;
}

// Moves the last `count` of `source` to `destination`.
void move_latest(std::vector<NodeId>& source, Index count, std::vector<NodeId>& destination) {
  destination.assign(source.end() - count, source.end());
  source.resize(source.size() - count);
}

// `nodes` are in time order, and so are the parts of the result.
Split follow_given_split(const Dataset& data, const std::vector<double>& times, std::span<const NodeId> nodes,
                         const CleanedLabels& labels, Reporter& reporter) {
  Split split{"given"};
  std::vector<NodeId> negatives;  // with --positive, the unlabelled nodes that the split does not list
  for (const NodeId v : nodes) {
    if (data.split[v] == Part::kTrain) split.train.push_back(v);
    if (data.split[v] == Part::kValidation) split.validation.push_back(v);
    if (data.split[v] == Part::kTest) split.test.push_back(v);
    if (data.split[v] == Part::kUnassigned && labels[v].empty()) negatives.push_back(v);
  }
  if (const Index count = std::ssize(split.train); split.validation.empty() && count >= 6 * kMinValidation) {
    split.name += ", with the latest training labels held out to validate on";
    move_latest(split.train, count / (count < 5000 ? 5 : 10), split.validation);
  }
  const double train_end = find_latest_time(times, split.train),
               validation_end = find_latest_time(times, split.validation),
               test_end = find_latest_time(times, split.test);
  if (!split.test.empty() && times[split.test.front()] < std::max(train_end, validation_end)) {
    reporter.notice(
        "the given split is used, although some test {}s are earlier than training or validation ones; "
        "--ignore split splits by time",
        data.row_name);
  }
  for (const NodeId v : negatives) {
    if (times[v] <= std::max({train_end, validation_end, test_end}))
      (times[v] <= train_end        ? split.train
       : times[v] <= validation_end ? split.validation
                                    : split.test)
          .push_back(v);
  }
  return split;
}

}  // namespace

Split split_by_time(const Dataset& data, const Config& config, Reporter& reporter) {
  if (data.node_times.empty()) refuse("--time must name a column of the {} table", data.row_name);
  for (const auto& [table, name, role] : data.columns) {
    if (role != ColumnRole::kUnusedTime) continue;
    refuse(
        "{0}: the column {1} holds times, but --time names {2}; rename it to {2} to keep later edges out of "
        "training, or pass --ignore {1} if it does not date the edges",
        table, quote(name), quote(*config.time));
  }
  std::vector<double> times = data.node_times;
  std::ranges::replace_if(times, [](double time) { return std::isnan(time); }, -INFINITY);
  const CleanedLabels labels(data, config);
  std::vector<NodeId> nodes = config.positive.given() ? sequence(data.node_count()) : labels.labelled();
  // Ties go by a hash of the id, so that a node's position does not depend on the other rows.
  std::vector<std::uint64_t> hashes(data.node_count());
  for (const NodeId v : nodes) hashes[v] = derive_key(*config.seed, data.make_key(v));
  std::ranges::stable_sort(nodes, {}, [&](NodeId v) { return std::pair(times[v], hashes[v]); });
  const Index dated_count = std::ranges::count_if(nodes, [&](NodeId v) { return std::isfinite(times[v]); });
  if (dated_count == 0 && !nodes.empty())
    refuse("{}: no labelled {} has a time in the column {}", data.labels.source, data.row_name,
           quote(*config.time));
  if (const Index undated_count = std::ssize(nodes) - dated_count;
      undated_count > 0 && !config.positive.given()) {
    reporter.notice("{}: {} without a time count as the earliest", data.labels.source,
                    counted(undated_count, fmt::format("labelled {}", data.row_name)));
  }

  Split split{"80/10/10 by time", nodes};
  if (uses_given_split(data, config)) {
    split = follow_given_split(data, times, nodes, labels, reporter);
  } else {
    report_tied_times(select(times, nodes), dated_count / 10, data.row_name, reporter);
    move_latest(split.train, dated_count / 10, split.test);
    move_latest(split.train, dated_count / 10, split.validation);
  }
  const double validation_end =
      std::max(find_latest_time(times, split.train), find_latest_time(times, split.validation));
  split.period_ends = {validation_end, std::max(validation_end, find_latest_time(times, split.test))};
  return split;
}

void report_tied_times(std::span<const double> times, Index part_size, std::string_view row_name,
                       Reporter& reporter) {
  if (part_size == 0) return;
  for (const Index start : {std::ssize(times) - part_size, std::ssize(times) - 2 * part_size}) {
    const auto tied = std::ranges::equal_range(times, times[start]);
    if (tied.begin() < times.begin() + start && 2 * std::ssize(tied) > part_size)
      reporter.notice("many {}s have the same time, and among those the split is random", row_name);
  }
}

}  // namespace hiergraph
