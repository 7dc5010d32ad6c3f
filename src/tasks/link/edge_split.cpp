#include "tasks/link/edge_split.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>
#include <tuple>

#include "core/error.h"
#include "preprocessing/time_split.h"
#include "tasks/link/non_edges.h"
#include "tasks/link/pair_files.h"

namespace hiergraph {
namespace {

constexpr Index kMinEdges = 10;

Index get_tenth(Index count) { return std::lround(0.1 * static_cast<double>(count)); }

std::vector<Pair> renumber_pairs(std::span<const Pair> pairs, std::span<const NodeId> index_of) {
  std::vector<Pair> result;
  for (const auto [source, target] : pairs) {
    if (index_of[source] != kNone && index_of[target] != kNone)
      result.push_back({index_of[source], index_of[target]});
  }
  return result;
}

class EdgeSplitter {
 public:
  EdgeSplitter(const LinkTargets& targets, const Config& config, Reporter& reporter)
      : targets_(targets),
        data_(targets.get_data()),
        space_(data_),
        config_(config),
        reporter_(reporter),
        random_(*config.seed, "edge split") {}

  EdgeSplit run() {
    EdgeSplit split;
    split.test = {given(config_.test_edges, true), given(config_.test_non_edges, false)};
    split.validation = {given(config_.validation_edges, true), given(config_.validation_non_edges, false)};
    const bool has_edge_files = config_.test_edges.given() || config_.validation_edges.given();
    const bool has_split_column = !has_edge_files && apply_split_column(split);

    std::vector<Pair>& rest = split.train.edges = space_.edges_of(data_.graph);
    std::erase_if(rest, [&](Pair pair) { return std::ranges::binary_search(given_, pair); });
    if (std::ssize(rest) < kMinEdges) {
      refuse("{} has {} to learn from; link prediction needs at least {}", data_.name,
             counted(std::ssize(rest), "edge"), kMinEdges);
    }
    Index candidate_count = std::ssize(rest);
    if (config_.time.given()) {
      candidate_count = sort_by_time(rest);
    } else {
      random_.shuffle(rest);
    }
    const Index tenth = get_tenth(candidate_count);
    for (EdgePart* part : {&split.test, &split.validation}) {
      if (!part->edges.empty()) continue;
      part->edges.assign(rest.end() - tenth, rest.end());
      rest.resize(rest.size() - tenth);
    }
    split.name = config_.time.given() ? "80/10/10 by time" : "random 80/10/10";
    if (has_edge_files || has_split_column) split.name = "given edges held out";
    split.tests_after_validation = has_split_column || config_.time.given();
    if (config_.time.given()) {
      add_past(split);
    } else {
      std::vector<Pair> taken = split.known_edges();
      taken.append_range(given_);
      add_non_edges({&split.test, &split.validation, &split.train}, data_, graph_of(taken, data_.graph),
                    random_);
    }
    for (EdgePart* part : {&split.train, &split.validation, &split.test}) {
      std::ranges::sort(part->edges);
      std::ranges::sort(part->non_edges);
    }
    return split;
  }

 private:
  std::vector<Pair> given(const Option<std::string>& path, bool are_edges) {
    if (!path.given()) return {};
    std::vector<Pair> pairs = read_pairs(*path, data_, config_, reporter_, are_edges);
    std::erase_if(pairs, [](Pair pair) { return pair.source == pair.target; });
    for (Pair& pair : pairs) pair = space_.ordered(pair);
    std::ranges::sort(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
    if (pairs.empty()) refuse("{} has no pairs; fill it, or leave the option out", *path);
    for (const Pair pair : pairs) {
      const char* fault = nullptr;
      if (!space_.allows(pair.source, pair.target))
        fault = "cannot be an edge, as it crosses graphs, stays on one side or has the wrong node types";
      if (!are_edges && has_edge(data_.graph, pair.source, pair.target)) fault = "is an edge of the graph";
      if (std::ranges::binary_search(given_, pair)) fault = "is in another file of held-out pairs too";
      if (fault != nullptr)
        refuse("{}: the pair {}, {} {}; remove it", *path, quote(data_.id(pair.source)),
               quote(data_.id(pair.target)), fault);
    }
    given_.append_range(pairs);
    std::ranges::sort(given_);
    return pairs;
  }

  // Returns whether the column holds any edge out. A pair with rows in several splits is in the last one or,
  // by time, in the first, where it becomes an edge.
  bool apply_split_column(EdgeSplit& split) {
    std::vector<Pair> assigned = given_;
    const auto assign = [&](Part part) {
      std::vector<Pair> edges;
      std::ranges::set_difference(targets_.find_split_edges(space_, part), assigned,
                                  std::back_inserter(edges));
      assigned.append_range(edges);
      std::ranges::sort(assigned);
      return edges;
    };
    if (config_.time.given()) {
      assign(Part::kUnassigned);
      assign(Part::kTrain);
      split.validation.edges = assign(Part::kValidation);
    }
    split.test.edges = assign(Part::kTest);
    if (!config_.time.given()) split.validation.edges = assign(Part::kValidation);
    for (const EdgePart* part : {&split.validation, &split.test}) given_.append_range(part->edges);
    std::ranges::sort(given_);
    return !split.test.edges.empty() || !split.validation.edges.empty();
  }

  // A given edge that the data lacks has no time, and counts as the latest.
  double get_time(Pair pair) const {
    const Index entry = find_edge(data_.graph, pair.source, pair.target);
    return entry < 0 ? INFINITY : edge_times_[entry];
  }

  // Returns how many of `edges` have a time; the others come first. Ties go by a hash of the ids, so that an
  // edge's position does not depend on later rows.
  Index sort_by_time(std::vector<Pair>& edges) {
    edge_times_ = find_edge_times(data_);
    std::vector<std::tuple<double, std::uint64_t, Pair>> keys;
    keys.reserve(edges.size());
    for (const Pair pair : edges)
      keys.emplace_back(
          get_time(pair),
          derive_key(derive_key(*config_.seed, data_.make_key(pair.source)), data_.make_key(pair.target)),
          pair);
    std::ranges::sort(keys);
    std::ranges::copy(std::views::elements<2>(keys), edges.begin());
    const std::vector<double> times(std::from_range, std::views::elements<0>(keys));
    const Index dated_count = std::ranges::count_if(times, [](double time) { return std::isfinite(time); });
    if (dated_count < kMinEdges) {
      refuse("--time {} must name a column of the edge table that dates at least {} edges, and it dates {}",
             quote(*config_.time), kMinEdges, dated_count);
    }
    report_tied_times(times, get_tenth(dated_count), "edge", reporter_);
    return dated_count;
  }

  // The training and validation non-edges are drawn among the nodes of that time, blind to the test edges.
  void add_past(EdgeSplit& split) {
    split.timeline = split.train.edges;
    for (const Pair pair : split.timeline) split.times.push_back(get_time(pair));
    double end_time = split.times.back(), held_out_start = INFINITY;
    std::vector<NodeId> nodes;
    for (const std::vector<Pair>* pairs :
         {&split.train.edges, &split.validation.edges, &split.validation.non_edges}) {
      for (const Pair pair : *pairs) {
        nodes.insert(nodes.end(), {pair.source, pair.target});
        if (get_time(pair) < INFINITY) end_time = std::max(end_time, get_time(pair));
      }
    }
    for (const EdgePart* part : {&split.validation, &split.test}) {
      for (const Pair pair : part->edges) held_out_start = std::min(held_out_start, get_time(pair));
    }
    double test_start = INFINITY;
    for (const Pair pair : split.test.edges) test_start = std::min(test_start, get_time(pair));
    if (split.times.back() > held_out_start || end_time > test_start) {
      refuse(
          "{} has edges that are later than the given held-out edges, so training would see their future; "
          "remove those rows, or omit --time",
          data_.name);
    }
    split.times.push_back(held_out_start);
    nodes.append_range(targets_.find_context_nodes(end_time));
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    split.past = take_snapshot(targets_.get_full_data(), std::move(nodes), end_time);
    Reporter quiet;
    const LinkTargets past_targets(*split.past.data, config_, quiet);

    EdgeSplit past = restrict_to_past(split, data_.node_count());
    std::vector<Pair> taken = past.known_edges();
    taken.append_range(renumber_pairs(given_, positions_in(split.past.nodes, data_.node_count())));
    add_non_edges({&past.validation, &past.train}, past_targets.get_data(),
                  graph_of(taken, past_targets.get_data().graph), random_);
    split.train.non_edges = renumber_pairs(past.train.non_edges, split.past.nodes);
    split.validation.non_edges = renumber_pairs(past.validation.non_edges, split.past.nodes);

    taken = split.known_edges();
    for (const std::vector<Pair>* pairs : {&given_, &split.train.non_edges, &split.validation.non_edges})
      taken.append_range(*pairs);
    add_non_edges({&split.test}, data_, graph_of(taken, data_.graph), random_);
  }

  const LinkTargets& targets_;
  const Dataset& data_;  // has only the target edges
  PairSpace space_;
  const Config& config_;
  Reporter& reporter_;
  Random random_;
  std::vector<Pair> given_;         // sorted
  std::vector<double> edge_times_;  // with `--time`, of each entry of the graph
};

}  // namespace

std::vector<Pair> EdgeSplit::known_edges() const {
  std::vector<Pair> edges;
  for (const EdgePart* part : {&train, &validation, &test}) edges.append_range(part->edges);
  return edges;
}

EdgeSplit split_edges(const LinkTargets& targets, const Config& config, Reporter& reporter) {
  return EdgeSplitter(targets, config, reporter).run();
}

EdgeSplit restrict_to_past(const EdgeSplit& split, Index node_count) {
  const std::vector<NodeId> index_of = positions_in(split.past.nodes, node_count);
  const auto restrict = [&](const EdgePart& part) {
    return EdgePart{renumber_pairs(part.edges, index_of), renumber_pairs(part.non_edges, index_of)};
  };
  return {split.name,
          restrict(split.train),
          restrict(split.validation),
          {},
          false,
          renumber_pairs(split.timeline, index_of),
          split.times,
          {}};
}

MergedEdges merge_edges_before(const Dataset& data, std::span<const Pair> edges, double end_time) {
  const Graph included = graph_of(edges, data.graph);
  const std::vector<double> edge_times = find_edge_times(data);
  EdgeList rows;
  for (const TimedEdge& row : data.edges().rows) {
    if (!has_edge(included, row.source, row.target) ||
        (row.time >= end_time && row.time > edge_times[find_edge(data.graph, row.source, row.target)]))
      continue;
    rows.add(row.source, row.target);
    if (data.edges().is_weighted) rows.weights.push_back(static_cast<float>(row.weight));
  }
  return merge_edges(data.node_count(), std::move(rows), data.edges().merging);
}

ResultTable split_table(const Dataset& data, const EdgeSplit& split) {
  std::vector<Pair> pairs;
  std::vector<std::string> parts;
  std::vector<int> is_edge;
  for (const auto& [name, part] :
       {std::pair("train", &split.train), {"val", &split.validation}, {"test", &split.test}}) {
    pairs.append_range(part->edges);
    is_edge.resize(pairs.size(), 1);
    pairs.append_range(part->non_edges);
    is_edge.resize(pairs.size(), 0);
    parts.resize(pairs.size(), name);
  }
  ResultTable table = pair_table(data, pairs);
  table.columns.push_back({"split", std::move(parts)});
  table.columns.push_back({"edge", std::move(is_edge)});
  return table;
}

}  // namespace hiergraph
