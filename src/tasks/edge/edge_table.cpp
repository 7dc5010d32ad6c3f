#include "tasks/edge/edge_table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "autograd/eager.h"
#include "core/memory_budget.h"
#include "dataset/snapshot.h"
#include "models/make_hierarchy.h"
#include "tasks/edge/edge_history.h"
#include "tasks/edge/mirrored_records.h"
#include "tasks/inference/scorer.h"

namespace hiergraph {
namespace {

void fit_context_labels(NodeContext& context, const EdgeRows& records, const Matrix& targets,
                        std::span<const NodeId> edges, std::uint64_t seed) {
  context.fit_labels({select(records.sources, edges), select(records.targets, edges)},
                     select_rows(targets.view(), edges), seed);
}

void write_endpoint_features(std::span<const float> source, std::span<const float> target,
                             RowWriter& writer) {
  constexpr std::size_t kMaxDifferences = 16;
  if (source.empty()) return;
  writer.add(kStructureColumn, source);
  writer.add(kStructureColumn, target);
  for (std::size_t c = 0; c < std::min(source.size(), kMaxDifferences); ++c)
    writer.add(kStructureColumn, source[c] - target[c]);
  const float product = dot(source, target);
  writer.add(kStructureColumn, std::array{product, dot(source, source) + dot(target, target) - 2 * product});
}

}  // namespace

// One call of `build_blocks`. It runs a pass for each fold or snapshot that has a requested row.
class EdgeTableBuilder::Job {
 public:
  Job(const EdgeTableBuilder& builder, const EdgeLabels& labels, const EdgeRows& queries,
      std::span<const NodeId> rows, const BlockConsumer& consume)
      : builder_(builder),
        records_(builder.records_),
        queries_(queries),
        rows_(rows),
        consume_(consume),
        targets_(center_targets(builder.model_, labels.targets)),
        label_index_(positions_in(labels.edges, records_.size())),
        fold_count_(labels.edges.size() < 200'000 ? 10 : 4),
        order_(sequence(records_.size())) {
    mirror_groups_ = find_mirror_groups(records_.sources, records_.targets, labels.edges, [&](NodeId e) {
      return std::ranges::fold_left(targets_.row(e), std::uint64_t{0}, [](std::uint64_t key, float target) {
        return derive_key(key, std::bit_cast<std::uint32_t>(target));
      });
    });
  }

  void run_folds() {
    NodeContext context(builder_.data_.graph, builder_.hierarchy_, sequence(builder_.data_.node_count()),
                        builder_.node_features_);
    std::vector<NodeId> folds(rows_.size(), fold_count_);
    if (&queries_ == &records_)
      std::ranges::transform(rows_, folds.begin(), [&](NodeId e) { return get_fold(e); });
    const SparseMatrix members = members_of(folds, fold_count_ + 1);
    for (NodeId fold = 0; fold <= fold_count_; ++fold) {
      if (members.row_size(fold) > 0) run_pass(context, records_.size(), fold, members.indices_of(fold));
    }
  }

  // Each snapshot has a fixed fraction more edges than the one before. The schedule thus depends on no later
  // row, and all passes together cost a few times the last one.
  void run_snapshots() {
    constexpr Index kFirstSnapshotSize = 256;
    const auto get_time = [&](NodeId e) { return records_.times[e]; };
    const auto get_query_time = [&](NodeId index) { return queries_.times[rows_[index]]; };
    std::ranges::stable_sort(order_, {}, get_time);
    std::vector<NodeId> indices = sequence(std::ssize(rows_));
    std::ranges::stable_sort(indices, {}, get_query_time);
    auto first = indices.begin();
    for (Index size = 0, next = kFirstSnapshotSize; first != indices.end(); next += next / 4) {
      const bool is_last = next >= records_.size();
      const double end_time = is_last ? INFINITY : get_time(order_[next]);
      const auto last = is_last
                            ? indices.end()
                            : std::ranges::lower_bound(first, indices.end(), end_time, {}, get_query_time);
      if (first != last) run_snapshot(size, {first, last});
      first = last;
      size = std::ranges::lower_bound(order_, end_time, {}, get_time) - order_.begin();
    }
  }

 private:
  // Returns `fold_count_` for an edge without an input label.
  NodeId get_fold(NodeId e) const {
    if (label_index_[e] == kNone) return fold_count_;
    const NodeId key = mirror_groups_.empty() ? label_index_[e] : mirror_groups_[e];
    return static_cast<NodeId>(derive_key(*builder_.model_.config.seed, key) % fold_count_);
  }

  void run_snapshot(Index edge_count, std::span<const NodeId> indices) {
    const Config& config = builder_.model_.config;
    const double end_time = edge_count > 0 ? records_.times[order_[edge_count - 1]] : NAN;
    std::vector<bool> has_edge(builder_.data_.node_count());
    for (const TimedEdge& row : builder_.data_.edges().rows) {
      if (row.time <= end_time) has_edge[row.source] = has_edge[row.target] = true;
    }
    std::vector<NodeId> nodes = sequence(builder_.data_.node_count());
    std::erase_if(nodes, [&](NodeId v) { return !has_edge[v]; });
    Graph graph;
    Hierarchy hierarchy;
    if (edge_count > 0) {
      const Snapshot snapshot = take_snapshot(builder_.data_, nodes, end_time);
      Reporter quiet;
      graph = snapshot.data->graph;
      hierarchy = config.hierarchy->kind == HierarchyKind::kTable
                      ? builder_.hierarchy_.restricted_to(nodes)
                      : make_hierarchy(*snapshot.data, graph, config, quiet);
    }
    Matrix features(builder_.node_features_.rows(), builder_.node_features_.columns());
    for (const NodeId v : nodes)
      std::ranges::copy(get_node_features(v, std::nextafter(end_time, INFINITY)), features[v]);
    NodeContext context(graph, hierarchy, nodes, features);
    run_pass(context, edge_count, kNone, indices);
  }

  // Returns zeros unless the node is earlier than `time`, or has no time.
  std::span<const float> get_node_features(NodeId v, double time) const {
    const std::vector<double>& times = builder_.data_.node_times;
    return !times.empty() && times[v] >= time ? std::span(zero_features_) : builder_.node_features_.row(v);
  }

  // `context` is of the first `edge_count` edges of `order_`. Later ones are added as the queries' time
  // passes.
  void run_pass(NodeContext& context, Index edge_count, NodeId hidden_fold, std::span<const NodeId> indices) {
    constexpr Index kBlockRows = 1 << 15;
    const auto has_label = [&](NodeId e) { return label_index_[e] != kNone && get_fold(e) != hidden_fold; };
    const std::vector<NodeId> labelled(std::from_range,
                                       order_ | std::views::take(edge_count) | std::views::filter(has_label));
    fit_context_labels(context, records_, targets_, labelled, *builder_.model_.config.seed);
    EdgeHistory history(records_, targets_, context, builder_.data_.node_count());
    const bool is_timed = !records_.times.empty();
    const auto get_time = [&](NodeId index) { return is_timed ? queries_.times[rows_[index]] : 0; };
    Index added_count = 0;
    for (Index offset = 0; offset < std::ssize(indices); offset += kBlockRows) {
      builder_.reporter_.progress("aggregating around the edges",
                                  static_cast<double>(done_count_) / rows_.size());
      const std::span<const NodeId> block =
          indices.subspan(offset, std::min(kBlockRows, std::ssize(indices) - offset));
      FeatureTable table{write_row(context, history, rows_[block[0]]).flags};
      table.values = Matrix(std::ssize(block), std::ssize(table.flags));
      for (Index first = 0, last = 0; first < std::ssize(block); first = last) {
        const double time = get_time(block[first]);
        while (last < std::ssize(block) && get_time(block[last]) == time) ++last;
        for (; added_count < records_.size() && (!is_timed || records_.times[order_[added_count]] < time);
             ++added_count)
          history.add(order_[added_count], has_label(order_[added_count]));
        parallel_ranges(last - first, 64, [&](Index begin, Index end) {
          for (Index i = first + begin; i < first + end; ++i)
            std::ranges::copy(write_row(context, history, rows_[block[i]]).values, table.values[i]);
        });
      }
      consume_(block, table);
      done_count_ += std::ssize(block);
    }
  }

  RowWriter write_row(const NodeContext& context, const EdgeHistory& history, NodeId row) const {
    const Pair pair{queries_.sources[row], queries_.targets[row]};
    RowWriter writer;
    // The trees start from a linear model of the score blocks, which needs at least one.
    for (Index t = 0; t < targets_.columns(); ++t) writer.add(kOwnColumn | kScoreColumn, 0);
    writer.add(kOwnColumn, queries_.features.row(row));
    const double time = queries_.times.empty() ? INFINITY : queries_.times[row];
    write_endpoint_features(get_node_features(pair.source, time), get_node_features(pair.target, time),
                            writer);
    builder_.related_rows_.write_row(pair, time, writer);
    context.write_pair(pair, writer);
    history.write_row(queries_, row, &queries_ == &records_ && records_.times.empty(), writer);
    return writer;
  }

  const EdgeTableBuilder& builder_;
  const EdgeRows &records_, &queries_;
  std::span<const NodeId> rows_;
  const BlockConsumer& consume_;
  Matrix targets_;                   // centered
  std::vector<NodeId> label_index_;  // of each record among the input labels, or kNone
  std::vector<NodeId> mirror_groups_;
  NodeId fold_count_;
  std::vector<NodeId> order_;  // of the records, by time
  std::vector<float> zero_features_ = std::vector<float>(builder_.node_features_.columns());
  Index done_count_ = 0;
};

EdgeTableBuilder::EdgeTableBuilder(const ModelState& model, const Dataset& data, const Hierarchy& hierarchy,
                                   Reporter& reporter)
    : model_(model), data_(data), hierarchy_(hierarchy), reporter_(reporter), related_rows_(model, data) {
  const auto target_count = static_cast<double>(count_targets(model));
  check_memory("an edge model on " + data.name,
               static_cast<double>(data.records.size()) * (500 + 60 * target_count) +
                   data.node_count() * (1500 + 200 * target_count),
               model.config, "use fewer edge rows, or a machine with more memory");
  records_ = encode_edge_rows(model, data);
  node_features_ = encode_endpoint_features(model, data);
}

void EdgeTableBuilder::build_blocks(const EdgeLabels& labels, const EdgeRows& queries,
                                    std::span<const NodeId> rows, const BlockConsumer& consume) const {
  if (rows.empty()) return;
  Job job(*this, labels, queries, rows, consume);
  if (records_.times.empty()) {
    job.run_folds();
  } else {
    job.run_snapshots();
  }
}

FeatureTable EdgeTableBuilder::build(const EdgeLabels& labels, std::span<const NodeId> rows) const {
  FeatureTable table;
  build_blocks(labels, records_, rows, collect_blocks(std::ssize(rows), table));
  return table;
}

Matrix EdgeTableBuilder::compute_node_embeddings(const EdgeLabels& labels) const {
  NodeContext context(data_.graph, hierarchy_, sequence(data_.node_count()), node_features_);
  fit_context_labels(context, records_, center_targets(model_, labels.targets), labels.edges,
                     *model_.config.seed);
  const ColumnFlags excluded =
      (model_.config.is_flat() ? kHierarchyColumn : 0) | (model_.takes_labels() ? 0 : kLabelColumn);
  Matrix embeddings;
  for (NodeId v = 0; v < data_.node_count(); ++v) {
    RowWriter writer;
    writer.add(kStructureColumn, node_features_.row(v));
    writer.add(kStructureColumn, std::log1p(data_.graph.row_size(v)));
    context.write_node(v, writer);
    context.write_factors(v, writer);
    std::erase_if(writer.values, [&](const float& value) {
      return (writer.flags[&value - writer.values.data()] & excluded) != 0;
    });
    if (v == 0) embeddings = Matrix(data_.node_count(), std::ssize(writer.values));
    std::ranges::copy(writer.values, embeddings[v]);
  }
  nn::standardise(embeddings, nn::moments_of(embeddings));
  return embeddings;
}

}  // namespace hiergraph
