#include "tasks/dated/query_features.h"

#include <cmath>
#include <numbers>
#include <ranges>

#include "core/parallel.h"
#include "models/trees/stored_matrices.h"
#include "tasks/tabular/table_trees.h"

namespace hiergraph {
namespace {

constexpr const char* kQueryTimes = "dated.query_times";
enum QueryTimeField { kUnitExponent, kIsAtRowTime, kQueryTimeFieldCount };

constexpr double kSecondsPerDay = 86'400;
constexpr double kBaseUnit = 30 * kSecondsPerDay;  // so that windows over dates are near weeks and months
constexpr Index kShortValueCount = 24, kMaxValueCount = 48, kJoinedValueCount = 16;
constexpr Index kMaxSummaryColumns = 1100;  // of the full summaries for one row, at 10 for each value
constexpr Index kMaxNeighborSummaries = 24, kLatestNeighborCount = 3;

ColumnFlags get_table_flags(const RowTable& table) {
  return table.holds_labels ? kLabelColumn : kStructureColumn;
}

// Returns the intervals between consecutive rows up to `end_time` that reference one row of `target`.
std::vector<double> list_intervals(const RowTables& tables, NodeId target, double end_time) {
  std::vector<double> intervals;
  for (const RowTable& table : tables.tables) {
    for (const Reference& reference : table.references) {
      if (reference.table != target || !reference.is_direct || table.holds_labels) continue;
      std::vector<double> previous(tables.tables[target].size(), INFINITY);
      for (const NodeId row : table.find_rows(std::numeric_limits<double>::lowest(), end_time)) {
        if (reference.rows[row] == kNone) continue;
        const double interval =
            table.times[row] - std::exchange(previous[reference.rows[row]], table.times[row]);
        if (interval > 0) intervals.push_back(interval);
      }
    }
  }
  return intervals;
}

double find_median(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

}  // namespace

// The unit is the typical interval between an entity's rows or, if it has none, between those of its parents.
void fit_query_times(ModelState& model, const RowTables& tables, const EntityTimes& training) {
  constexpr double kMaxUnitsInPeriod = 512;  // bursts of rows must not shorten all windows
  const RowTable& entities = tables.get_entities();
  const double end_time = std::ranges::max(training.times);
  double begin_time = end_time, unit = find_median(list_intervals(tables, tables.entity_table, end_time));
  for (const Reference& reference :
       entities.references | std::views::take(unit > 0 ? 0 : entities.references.size()))
    unit = std::max(unit, find_median(list_intervals(tables, reference.table, end_time)));
  Index at_row_time_count = 0;
  for (const auto [row, time] : std::views::zip(training.rows, training.times)) {
    if (row != kNone && entities.times[row] == time) ++at_row_time_count;
    if (std::isfinite(time)) begin_time = std::min(begin_time, time);
  }
  const double min_unit = (end_time - begin_time) / kMaxUnitsInPeriod;
  unit = std::max(unit, std::min(min_unit, unit > 0 ? 1024 * unit : min_unit));
  Matrix& fields = model.weights[kQueryTimes] = Matrix(1, kQueryTimeFieldCount);
  fields[0][kUnitExponent] = unit > 0 ? static_cast<float>(std::round(std::log2(unit / kBaseUnit))) : 0;
  fields[0][kIsAtRowTime] = 2 * at_row_time_count > std::ssize(training.rows) ? 1 : 0;
}

bool predicts_at_row_time(const ModelState& model) {
  return nn::find_weights(model.weights, kQueryTimes, 1, kQueryTimeFieldCount)[0][kIsAtRowTime] != 0;
}

// The rows of `totals_` by community, for the queries between one snapshot and the next.
struct QueryFeatureBuilder::Communities {
  std::optional<CommunitySnapshot> snapshot;  // none before the first one
  std::array<std::vector<History>, CommunitySnapshot::kLevelCount> histories;

  Communities(const QueryFeatureBuilder& builder, const SnapshotPeriod* period, double last_query_time) {
    if (builder.model_.config.is_flat()) return;
    if (period != nullptr) snapshot.emplace(builder.tables_, *period, builder.model_.config);
    parallel_for(CommunitySnapshot::kLevelCount, [&](Index index) {
      const auto level = static_cast<int>(index);
      for (const History& total : builder.totals_) {
        const RowTable& table = total.get_table();
        const std::span<const NodeId> rows =
            snapshot ? table.find_rows(period->begin_time, last_query_time) : std::span<const NodeId>();
        const std::vector<NodeId> owners(std::from_range, std::views::transform(rows, [&](NodeId row) {
                                           return snapshot->find_community(level, table, row);
                                         }));
        histories[level].emplace_back(builder.tables_, table, rows, owners,
                                      snapshot ? snapshot->get_community_count(level) : 0, kShortValueCount);
      }
    });
  }
};

// Writes one row after another, on one thread.
struct QueryFeatureBuilder::RowBuilder {
  const QueryFeatureBuilder& builder;
  const Communities& communities;
  const RowTables& tables = builder.tables_;
  HistorySummarizer summarizer{builder.time_unit_};
  RowWriter writer{}, neighbor{};
  double time = 0;

  const RowWriter& build(NodeId entity_row, double query_time) {
    writer.clear();
    time = query_time;
    const NodeId entity = builder.find_visible(tables.entity_table, entity_row, time);
    // The trees start from a linear model of the score blocks, which needs at least one.
    for (Index t = 0; t < count_targets(builder.model_); ++t) writer.add(kOwnColumn | kScoreColumn, 0);
    for (const double day_count : {365.2425, 7.0, 1.0}) {
      const double angle =
          std::isfinite(time) ? 2 * std::numbers::pi * std::fmod(time / kSecondsPerDay / day_count, 1) : 0;
      writer.add(kOwnColumn, std::sin(angle));
      writer.add(kOwnColumn, std::cos(angle));
    }
    write_row(tables.entity_table, entity, kOwnColumn, true);
    for (const Reference& reference : tables.get_entities().references) {
      const NodeId parent = entity == kNone ? kNone : reference.rows[entity];
      write_row(reference.table, builder.find_visible(reference.table, parent, time), kStructureColumn,
                reference.is_direct);
    }
    write_neighbors(entity);
    for (const History& history : builder.totals_)
      summarizer.write_short(history, 0, time, get_table_flags(history.get_table()), writer);
    for (int level = 0; level < CommunitySnapshot::kLevelCount; ++level) {
      const NodeId community =
          communities.snapshot ? communities.snapshot->find_community(level, tables.get_entities(), entity)
                               : kNone;
      for (const History& history : communities.histories[level])
        summarizer.write_short(history, community, time,
                               get_table_flags(history.get_table()) | kHierarchyColumn, writer);
    }
    return writer;
  }

  // Writes the columns of `row`, which may be kNone, and summaries of the rows that reference it.
  void write_row(NodeId table_index, NodeId row, ColumnFlags flags, bool is_full) {
    const RowTable& table = tables.tables[table_index];
    writer.add(flags, row == kNone ? 0 : 1);
    if (table.is_dated) writer.add(flags, summarizer.encode_age(row == kNone ? NAN : table.times[row], time));
    for (Index c = 0; c < table.values.columns(); ++c)
      writer.add(flags, row == kNone ? 0 : table.values[row][c]);
    // A date that is not yet past is like a missing one, since it may have been entered later.
    for (const std::vector<double>& dates : table.dates) {
      const bool is_past = row != kNone && dates[row] < time;
      writer.add(flags, is_past ? 1 : 0);
      writer.add(flags, is_past ? std::log1p((time - dates[row]) / kSecondsPerDay) : 0);
    }
    for (const auto& [reference, history] : builder.incoming_[table_index]) {
      (summarizer.*(is_full ? &HistorySummarizer::write_full : &HistorySummarizer::write_short))(
          history, row, time, get_table_flags(history.get_table()), writer);
    }
  }

  // The entity's latest rows lead to its neighbors, such as the products that it ordered. Writes the means of
  // their summaries.
  void write_neighbors(NodeId entity) {
    Index summary_count = 0;
    for (const auto& [own_reference, own_history] : builder.incoming_[tables.entity_table]) {
      const History::Range range = own_history.find_range(entity, time);
      for (const Reference& reference : own_history.get_table().references) {
        if (&reference == own_reference || !reference.is_direct) continue;
        std::array<NodeId, kLatestNeighborCount> rows{};
        Index count = 0;
        for (Index i = std::max<Index>(range.size() - kLatestNeighborCount, 0); i < range.size(); ++i) {
          const NodeId row = reference.rows[own_history.get_row(range, i)];
          if (row != kNone && tables.tables[reference.table].times[row] < time) rows[count++] = row;
        }
        if (count == 0) rows[count++] = kNone;
        for (const auto& [other_reference, history] : builder.incoming_[reference.table]) {
          if (other_reference->is_direct && ++summary_count <= kMaxNeighborSummaries)
            write_mean_summary(history, std::span(rows).first(count));
        }
      }
    }
  }

  void write_mean_summary(const History& history, std::span<const NodeId> owners) {
    const std::size_t first = writer.values.size();
    for (const auto [index, owner] : std::views::enumerate(owners)) {
      if (index == 0 || owner != owners[index - 1]) {
        neighbor.clear();
        summarizer.write_short(history, owner, time, get_table_flags(history.get_table()), neighbor);
      }
      for (const auto [c, value] : std::views::enumerate(neighbor.values)) {
        if (index == 0) writer.add(neighbor.flags[c], 0);
        writer.values[first + c] += value / static_cast<float>(owners.size());
      }
    }
  }
};

QueryFeatureBuilder::QueryFeatureBuilder(const ModelState& model, const RowTables& tables, Reporter& reporter)
    : model_(model),
      tables_(tables),
      reporter_(reporter),
      time_unit_(std::ldexp(kBaseUnit, to_index(nn::find_weights(model.weights, kQueryTimes, 1,
                                                                 kQueryTimeFieldCount)[0][kUnitExponent],
                                                -1100, 1000, kQueryTimes))),
      sees_own_time_(predicts_at_row_time(model)),
      incoming_(tables.tables.size()) {
  add_incoming(tables.entity_table, true);
  for (const Reference& reference : tables.get_entities().references)
    add_incoming(reference.table, reference.is_direct);
  for (const RowTable& table : tables.tables) {
    const bool references_entities =
        std::ranges::contains(table.references, tables.entity_table, &Reference::table);
    for (const Reference& reference : table.references) {
      if (references_entities && reference.is_direct) add_incoming(reference.table, false);
    }
    if (table.is_dated && (references_entities || &table == &tables.get_entities()))
      totals_.emplace_back(tables, table, table.rows_by_time, std::vector<NodeId>(table.size()), 1,
                           kShortValueCount);
  }
}

void QueryFeatureBuilder::add_incoming(NodeId target, bool is_full) {
  if (!incoming_[target].empty()) return;
  Index reference_count = 0;
  for (const RowTable& table : tables_.tables)
    reference_count += std::ranges::count(table.references, target, &Reference::table);
  const Index value_count =
      is_full ? std::clamp<Index>(kMaxSummaryColumns / (10 * reference_count + 1), 4, kMaxValueCount)
              : kShortValueCount;
  for (const RowTable& table : tables_.tables) {
    for (const Reference& reference : table.references) {
      if (reference.table != target) continue;
      std::vector<History::Join> joins;
      for (const Reference& other : table.references) {
        if (is_full && other.is_direct && &other != &reference && !table.holds_labels)
          joins.push_back({&other, std::min({tables_.tables[other.table].values.columns(), kJoinedValueCount,
                                             value_count})});
      }
      reporter_.progress("indexing the rows by time", 0);
      incoming_[target].push_back(
          {&reference, History(tables_, table, table.rows_by_time, select(reference.rows, table.rows_by_time),
                               tables_.tables[target].size(), value_count, std::move(joins))});
    }
  }
}

NodeId QueryFeatureBuilder::find_visible(NodeId table, NodeId row, double time) const {
  if (row == kNone) return kNone;
  const double row_time = tables_.tables[table].times[row];
  return row_time < time || (row_time == time && (sees_own_time_ || std::isinf(time))) ? row : kNone;
}

Index QueryFeatureBuilder::count_columns() const {
  return std::ssize(RowBuilder{*this, Communities(*this, nullptr, 0)}.build(kNone, 0).values);
}

void QueryFeatureBuilder::build_blocks(const EntityTimes& queries, std::span<const NodeId> indices,
                                       const BlockConsumer& consume) const {
  constexpr Index kBlockRows = 1 << 13;
  const std::vector<SnapshotPeriod> periods =
      model_.config.is_flat() ? std::vector<SnapshotPeriod>() : schedule_snapshots(tables_);
  // A query uses the latest snapshot before its time. Within one, the queries of an entity are consecutive.
  const auto get_time = [&](NodeId i) { return queries.times[indices[i]]; };
  std::vector<NodeId> period_of(indices.size());
  for (NodeId i = 0; i < std::ssize(indices); ++i)
    period_of[i] = static_cast<NodeId>(
        std::ranges::lower_bound(periods, get_time(i), {}, &SnapshotPeriod::end_time) - periods.begin());
  const SparseMatrix members = members_of(period_of, std::ssize(periods) + 1);
  for (NodeId period = 0; period < members.rows(); ++period) {
    std::vector<NodeId> order(std::from_range, members.indices_of(period));
    if (order.empty()) continue;
    std::ranges::stable_sort(order, {}, [&](NodeId i) { return queries.rows[indices[i]]; });
    const Communities communities(*this, period > 0 ? &periods[period - 1] : nullptr,
                                  std::ranges::max(std::views::transform(order, get_time)));
    FeatureTable table{RowBuilder{*this, communities}.build(kNone, 0).flags};
    for (Index offset = 0; offset < std::ssize(order); offset += kBlockRows) {
      reporter_.progress("aggregating earlier rows",
                         static_cast<double>(members.offsets[period] + offset) / indices.size());
      const std::span<const NodeId> block =
          std::span(order).subspan(offset, std::min(kBlockRows, std::ssize(order) - offset));
      table.values = Matrix(std::ssize(block), std::ssize(table.flags));
      parallel_ranges(std::ssize(block), 128, [&](Index begin, Index end) {
        RowBuilder builder{*this, communities};
        for (Index i = begin; i < end; ++i)
          std::ranges::copy(builder.build(queries.rows[indices[block[i]]], get_time(block[i])).values,
                            table.values[i]);
      });
      consume(block, table);
    }
  }
}

}  // namespace hiergraph
