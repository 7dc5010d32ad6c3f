#include "preprocessing/split.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "core/random.h"
#include "preprocessing/time_split.h"

namespace hiergraph {
namespace {

// With fewer labels than this, a test score would mean nothing, and every label is needed for training.
constexpr Index kMinLabelsToSplit = 40;

// Labelled nodes that go into one part together: a node alone, or all of a graph's.
using Unit = std::vector<NodeId>;
using Strata = std::map<NodeId, std::vector<Unit>>;

// Returns the groups of `--group` or else, in a multi-graph dataset, the graphs. Otherwise it is empty.
std::map<NodeId, Unit> group_nodes(const Dataset& data, std::span<const NodeId> nodes) {
  std::map<NodeId, Unit> groups;
  if (data.split_groups.empty() && !data.is_collection()) return groups;
  for (const NodeId v : nodes)
    groups[(data.split_groups.empty() ? data.graphs.group_of : data.split_groups)[v]].push_back(v);
  return groups;
}

class Splitter {
 public:
  Splitter(const Dataset& data, const TargetCoding& coding, const Targets& targets, std::uint64_t seed)
      : data_(data), coding_(coding), targets_(targets), random_(seed, "split") {}

  std::vector<NodeId> labelled() const {
    std::vector<NodeId> nodes = sequence(data_.node_count());
    std::erase_if(nodes, [&](NodeId v) { return !targets_.known[v]; });
    return nodes;
  }

  Split given() {
    Split split{"given"};
    std::vector<NodeId> unassigned;
    for (const NodeId v : labelled()) {
      const Part part = data_.split[v];
      (part == Part::kTrain        ? split.train
       : part == Part::kValidation ? split.validation
       : part == Part::kTest       ? split.test
                                   : unassigned)
          .push_back(v);
    }
    if (coding_.positives_only) {
      // The unlabelled nodes are the other class, and people do not list them in a split.
      std::erase_if(unassigned, [&](NodeId v) { return targets_.values.indices_of(v)[0] == 1; });
      deal(by_class(unassigned), split.validation.empty() ? 0 : 0.1, split.test.empty() ? 0 : 0.1, split);
    }
    hold_out_validation(split);
    return split;
  }

  void hold_out_validation(Split& split) {
    const Index count = std::ssize(split.train),
                classes = coding_.kind == TargetKind::kClass ? coding_.columns() : 1;
    if (split.validation.empty() && count >= std::max(6 * kMinValidation, 10 * classes)) {
      split.name += ", with training labels held out to validate on";
      deal(units(std::exchange(split.train, {})), count < 5000 ? 0.2 : 0.1, 0, split);
    }
  }

  Split drawn() {
    const std::vector<NodeId> nodes = labelled();
    if (std::ssize(nodes) < kMinLabelsToSplit) return {"all labels for training", nodes};
    Strata strata = units(nodes);
    if (!by_whole_graphs_ && !data_.split_groups.empty())
      refuse(
          "--group gives fewer than 3 groups of labelled {}s, which cannot fill three parts; pass --folds "
          "2, or omit it",
          data_.row_name);
    Split split{!by_whole_graphs_            ? "random 80/10/10"
                : data_.split_groups.empty() ? "random 80/10/10 of whole graphs"
                                             : "random 80/10/10 of whole groups"};
    // Few labels give a larger share, or there would be too few to validate on.
    const double share =
        by_whole_graphs_ ? 0.1 : std::max(0.1, 1.3 * kMinValidation / static_cast<double>(nodes.size()));
    if (share > 0.1) split.name = fmt::format("random {:.0f}/{:.0f}/10", 90 - 100 * share, 100 * share);
    deal(std::move(strata), share, 0.1, split);
    return split;
  }

  Split few_shot(Index per_class) {
    if (coding_.kind == TargetKind::kNumber)
      refuse("--labels-per-class needs classes, but the labels are numbers");
    Split split{fmt::format("{} a class", counted(per_class, "label"))};
    std::vector<NodeId> rest;
    for (auto& [label, members] : by_class(labelled())) {
      random_.shuffle(members);
      for (Index i = 0; i < std::ssize(members); ++i)
        (i < per_class ? split.train : rest).push_back(members[i][0]);
    }
    random_.shuffle(rest);
    const Index held_out = std::min<Index>(std::ssize(rest), 1500);
    split.validation.assign(rest.begin(), rest.begin() + held_out / 3);
    split.test.assign(rest.begin() + held_out / 3, rest.begin() + held_out);
    return split;
  }

 private:
  // A node with several labels goes by its rarest.
  Strata by_class(std::span<const NodeId> nodes) const {
    std::vector<Index> sizes(coding_.columns());
    for (const NodeId v : nodes) {
      for (const NodeId label : targets_.values.indices_of(v)) ++sizes[label];
    }
    Strata strata;
    for (const NodeId v : nodes) {
      strata[std::ranges::min(targets_.values.indices_of(v), {}, [&](NodeId label) { return sizes[label]; })]
          .push_back({v});
    }
    return strata;
  }

  Strata units(std::span<const NodeId> nodes) {
    std::map<NodeId, Unit> graphs = group_nodes(data_, nodes);
    by_whole_graphs_ = graphs.size() >= 3;
    if (!by_whole_graphs_) return by_class(nodes);
    Strata strata;
    for (auto& [graph, members] : graphs) strata[0].push_back(std::move(members));
    return strata;
  }

  // A stratum of three or more has a unit in every part. The rest is for training.
  void deal(Strata&& strata, double validation_share, double test_share, Split& split) {
    for (auto& [label, members] : strata) {
      random_.shuffle(members);
      const auto size = static_cast<double>(members.size());
      const auto count = [&](double share) {
        return share == 0 || size < 3 ? 0 : std::max<Index>(1, std::lround(share * size));
      };
      const Index validation = count(validation_share), held_out = validation + count(test_share);
      for (Index i = 0; i < std::ssize(members); ++i) {
        std::vector<NodeId>& part = i < validation ? split.validation
                                    : i < held_out ? split.test
                                                   : split.train;
        part.append_range(members[i]);
      }
    }
  }

  const Dataset& data_;
  const TargetCoding& coding_;
  const Targets& targets_;
  Random random_;
  bool by_whole_graphs_ = false;
};

void sort_nodes(Split& split) {
  for (std::vector<NodeId>* nodes : {&split.train, &split.validation, &split.test}) std::ranges::sort(*nodes);
}

// Returns the fold of each of `nodes`. The largest group that is left goes to the smallest fold.
std::vector<NodeId> deal_groups(const std::map<NodeId, Unit>& groups, std::span<const NodeId> nodes,
                                std::string_view row_name, const Config& config) {
  if (std::ssize(groups) < *config.folds)
    refuse("--folds {} is more than the {} of labelled {}s", *config.folds,
           counted(std::ssize(groups), "group"), row_name);
  std::vector<Unit> units(std::from_range, std::views::values(groups));
  std::ranges::sort(units);
  Random(*config.seed, "folds").shuffle(units);
  std::ranges::stable_sort(units, std::greater(), &Unit::size);
  std::vector<NodeId> folds(nodes.size());
  std::vector<Index> sizes(*config.folds);
  for (const Unit& unit : units) {
    const auto smallest = std::ranges::min_element(sizes);
    *smallest += std::ssize(unit);
    for (const NodeId v : unit)
      folds[std::ranges::lower_bound(nodes, v) - nodes.begin()] =
          static_cast<NodeId>(smallest - sizes.begin());
  }
  return folds;
}

std::vector<Split> make_folds(const Dataset& data, const Targets& targets, std::span<const NodeId> labelled,
                              const Config& config) {
  if (std::ssize(labelled) < *config.folds)
    refuse("--folds {} is more than the {}", *config.folds,
           counted(std::ssize(labelled), fmt::format("labelled {}", data.row_name)));
  const std::map<NodeId, Unit> groups = group_nodes(data, labelled);
  const std::vector<NodeId> folds = groups.empty()
                                        ? deal_folds(targets.values, labelled, *config.folds, *config.seed)
                                        : deal_groups(groups, labelled, data.row_name, config);
  std::vector<Split> splits(*config.folds, {counted(*config.folds, "fold")});
  for (std::size_t i = 0; i < labelled.size(); ++i) {
    for (NodeId fold = 0; fold < *config.folds; ++fold)
      (folds[i] == fold ? splits[fold].test : splits[fold].train).push_back(labelled[i]);
  }
  return splits;
}

// Test labels have no say in which training labels are outliers. They are judged together with all others, so
// that a real shift in the test labels still counts against the model.
void remove_outlier_labels(const Dataset& data, const std::vector<double>& values, Split& split,
                           Reporter& reporter) {
  std::vector<NodeId> reference = split.train;
  reference.append_range(split.validation);
  std::vector<NodeId> removed = remove_outliers(split.train, values, reference);
  removed.append_range(remove_outliers(split.validation, values, reference));
  reference.append_range(split.test);
  removed.append_range(remove_outliers(split.test, values, reference));
  if (removed.empty()) return;

  const NodeId first = std::ranges::min(removed);
  const std::string location = fmt::format("{}, line {}", data.labels.source, data.labels.lines[first]);
  if (std::ssize(removed) > std::max<Index>(3, std::ssize(reference) / 100)) {
    refuse(
        "{}: {} labels such as {} are far from all others; pass --unknown {} if that means unlabelled, or "
        "--keep-outliers if they are real",
        location, with_commas(std::ssize(removed)), quote(data.labels[first]), data.labels[first]);
  }
  reporter.notice(
      "{}: the label {} is far from all others, and is neither trained on nor scored ({} in all); "
      "--keep-outliers keeps such labels",
      location, quote(data.labels[first]), counted(std::ssize(removed), "label"));
}

void report_unassigned_labels(const Dataset& data, const TargetCoding& coding, const Config& config,
                              Reporter& reporter) {
  const auto count = std::ranges::count_if(CleanedLabels(data, config, coding.format).labelled(),
                                           [&](NodeId v) { return data.split[v] == Part::kUnassigned; });
  if (count == 0) return;
  reporter.notice(
      "{}: {} a blank split, so neither training nor scoring uses them; fill it in, or pass --ignore split",
      data.labels.source,
      counted(count, fmt::format("labelled {} has", data.row_name),
              fmt::format("labelled {}s have", data.row_name)));
}

}  // namespace

bool uses_given_split(const Dataset& data, const Config& config) {
  return !data.split.empty() && !config.labels_per_class.given() && !config.folds.given();
}

std::vector<NodeId> visible_nodes(const Dataset& data, const Config& config) {
  std::vector<NodeId> nodes = sequence(data.node_count());
  if (uses_given_split(data, config)) {
    std::erase_if(
        nodes, [&](NodeId v) { return data.split[v] != Part::kTrain && data.split[v] != Part::kValidation; });
  } else if (config.time.given() && !data.node_times.empty()) {
    Reporter quiet;
    const std::vector<NodeId> test_index =
        positions_in(split_by_time(data, config, quiet).test, data.node_count());
    std::erase_if(nodes, [&](NodeId v) { return test_index[v] != kNone; });
  }
  return nodes;
}

std::vector<NodeId> remove_outliers(std::vector<NodeId>& nodes, const std::vector<double>& values,
                                    std::span<const NodeId> reference_nodes) {
  const ValueRange range = find_inlier_range(select(values, reference_nodes));
  const auto outliers =
      std::ranges::stable_partition(nodes, [&](NodeId v) { return range.contains(values[v]); });
  std::vector<NodeId> removed(outliers.begin(), outliers.end());
  nodes.erase(outliers.begin(), outliers.end());
  return removed;
}

std::vector<NodeId> deal_folds(const SparseMatrix& targets, std::span<const NodeId> rows, Index count,
                               std::uint64_t seed) {
  std::vector<NodeId> order = sequence(std::ssize(rows)), folds(rows.size());
  Random(seed, "folds").shuffle(order);
  std::ranges::stable_sort(order, {}, [&](NodeId i) {
    return targets.row_size(rows[i]) == 0 ? kNone : targets.indices_of(rows[i])[0];
  });
  for (Index i = 0; i < std::ssize(order); ++i) folds[order[i]] = static_cast<NodeId>(i % count);
  return folds;
}

std::vector<Split> make_splits(const Dataset& data, const TargetCoding& coding, const Config& config,
                               Reporter& reporter) {
  if (config.time.given() && (config.folds.given() || config.labels_per_class.given()))
    refuse(
        "--folds and --labels-per-class draw at random, so they would train on later rows; omit them or "
        "--time");
  if (config.labels_per_class.given() && (config.folds.given() || !data.split_groups.empty()))
    refuse("give either {} or --labels-per-class", config.folds.given() ? "--folds" : "--group");
  const Targets targets = coding.encode(data, config);
  Splitter splitter(data, coding, targets, *config.seed);
  std::vector<Split> splits;
  if (config.folds.given()) {
    splits = make_folds(data, targets, splitter.labelled(), config);
  } else if (config.labels_per_class.given()) {
    splits = {splitter.few_shot(*config.labels_per_class)};
  } else if (config.time.given()) {
    splits = {split_by_time(data, config, reporter)};
  } else {
    splits = {uses_given_split(data, config) ? splitter.given() : splitter.drawn()};
  }
  if (splits[0].train.empty())
    refuse("{}: no labelled {} has the split 'train'; mark some, or pass --ignore split", data.labels.source,
           data.row_name);
  if (!data.split_groups.empty() && (uses_given_split(data, config) || config.time.given())) {
    refuse("--group cannot apply to a split {}; omit it, or {}",
           config.time.given() ? "by time" : "that is given",
           config.time.given() ? "omit --time" : "pass --folds N or --ignore split");
  }
  if (uses_given_split(data, config)) report_unassigned_labels(data, coding, config, reporter);

  const bool removes_outliers =
      coding.kind == TargetKind::kNumber && !data.features.keeps_outliers && !*config.keep_outliers;
  const std::vector<double> values =
      removes_outliers ? coding.parse_numbers(data, config) : std::vector<double>();
  for (Split& split : splits) {
    sort_nodes(split);
    if (removes_outliers) remove_outlier_labels(data, values, split, reporter);
  }
  return splits;
}

Split hold_out_validation(const Dataset& data, const TargetCoding& coding, std::vector<NodeId> nodes,
                          const Config& config) {
  const Targets targets = coding.encode(data, config);
  std::erase_if(nodes, [&](NodeId v) { return targets.values.row_size(v) == 0; });
  std::ranges::sort(nodes);
  Split split{"all labels", std::move(nodes)};
  Splitter(data, coding, targets, *config.seed).hold_out_validation(split);
  sort_nodes(split);
  return split;
}

}  // namespace hiergraph
