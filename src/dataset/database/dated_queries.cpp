#include "dataset/database/dated_queries.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "dataset/database/key_names.h"
#include "dataset/database/time_columns.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/ids.h"
#include "dataset/schema/node_table.h"
#include "table/times.h"

namespace hiergraph {
namespace {

constexpr std::string_view kQueryRowName = "dated row";

// Dates and epoch seconds between these magnitudes are from 1973 to 5138, or before 1967.
constexpr double kMinEpochSeconds = 1e8, kMaxEpochSeconds = 1e11;

// Returns the largest magnitude of a time in `data`, or NaN if it has no times.
double find_time_magnitude(const Dataset& data) {
  double magnitude = NAN;
  for (const double time : data.node_times) magnitude = std::fmax(magnitude, std::abs(time));
  for (const TimedEdge& row : data.edges().rows) {
    if (std::isfinite(row.time)) magnitude = std::fmax(magnitude, std::abs(row.time));
  }
  return magnitude;
}

bool holds_date_text(const Column& column) {
  return DateColumn::is_likely(column) && !parse_number(column.cells[0]);
}

std::vector<double> read_query_times(const Table& table, const Column& column, const Dataset& data,
                                     DateOrder order) {
  std::vector<double> times = read_times(table, column, order);
  if (times.empty()) return times;
  const bool holds_dates = holds_date_text(column);
  if (const std::string zone = holds_dates ? DateColumn(table, column, order).unknown_zone : "";
      !zone.empty())
    refuse(
        "{}: the time zone {} is unknown or ambiguous; write it as an offset such as +05:30, or omit it if "
        "the data has it too",
        table.name, quote(zone));
  if (data.schema && data.schema->has_dates() && !holds_dates)
    convert_to_seconds(times, infer_epoch_unit(times));
  check_time_scale(table, column, times, data);
  return times;
}

// In a database, the column is named after the table of `entities`, or like an id.
const Column& find_query_id_column(const Table& table, const Dataset& data, std::span<const NodeId> entities,
                                   const Column* time_column, const ReadConfig& config) {
  if (table.header != Header::kPresent || table.columns.empty())
    refuse("{} needs a first row that names its columns, such as id,{}", table.name, *config.time);
  if (const Column* column = config.id.given() ? table.find(*config.id) : nullptr) return *column;
  const std::string entity_table = entities.empty() ? "" : data.get_node_set(entities[0]).name;
  const auto find_tables = [&](const Column& column) {
    std::vector<std::string> names;
    for (const Index index :
         data.schema ? find_named_tables(data.schema->tables, column.name) : std::vector<Index>())
      names.push_back(data.schema->tables[index].name);
    return names;
  };
  for (const Column& column : table.columns) {
    if (std::ranges::contains(find_tables(column), entity_table)) return column;
  }
  if (const Column* column = table.find(kIdNames)) return *column;
  // A frame's index is written as a column without a name.
  const auto named = std::ranges::find_if(table.columns, [&](const Column& column) {
    return &column != time_column && !column.name.empty() && !column.name.starts_with("Unnamed: ") &&
           column.name != "index";
  });
  if (named == table.columns.end()) refuse("{} has no column of ids; name it id", table.name);
  const Column& first = *named;
  if (!entities.empty() && !find_tables(first).empty()) {
    refuse("{}: the column {} does not hold ids of the table {}, which the model predicts for", table.name,
           quote(first.name), quote(entity_table));
  }
  return first;
}

const Column* find_query_label_column(const Table& table, std::span<const Column* const> used,
                                      const SplitColumns& split, const ReadConfig& config) {
  if (const Column* column = config.label.given() ? table.find(*config.label) : table.find(kLabelNames))
    return column;
  if (config.label.given()) return &table.require(*config.label, "--label");
  const auto ignored = find_ignored_columns(table, *config.ignore, ColumnNumbers::kSkip);
  std::vector<const Column*> others;
  for (const Column& column : table.columns) {
    if (!std::ranges::contains(used, &column) && !split.contains(&column) && !ignored.contains(&column))
      others.push_back(&column);
  }
  if (others.size() != 1)
    refuse("{} has the columns {}; name the one that holds the labels with --label", table.name,
           format_column_names(table));
  return others[0];
}

// Returns the node of each row, or kNone. Rewrites `ids` as `data` spells them.
std::vector<NodeId> find_query_nodes(const Table& table, const Column& column, Cells& ids,
                                     const Dataset& data, std::span<const NodeId> entities) {
  Interner known;
  std::vector<NodeId> node_of;  // kNone for an id of several nodes
  for (const NodeId v : entities) {
    if (const NodeId number = known.add(data.id(v)); number < std::ssize(node_of)) {
      node_of[number] = kNone;
    } else {
      node_of.push_back(v);
    }
  }
  match_integer_spellings(ids, known);
  std::vector<NodeId> nodes(table.rows());
  for (Index row = 0; row < table.rows(); ++row) {
    const NodeId number = known.find(ids[row]);
    if (number == kNone && is_missing_id(ids[row]))
      refuse("{}: the id is missing; add it, or remove the row", table.where(row, column));
    if (number != kNone && node_of[number] == kNone) {
      refuse("{}: {} is the id of several nodes of {}; make the ids distinct, or give the data as a database",
             table.where(row, column), quote(ids[row]), data.name);
    }
    nodes[row] = number == kNone ? kNone : node_of[number];
  }
  return nodes;
}

}  // namespace

const Column* find_query_time_column(const Table& table, const ReadConfig& config) {
  if (const Column* column = table.find(*config.time); column != nullptr && !parse_number(*config.time))
    return column;
  const Column* found = nullptr;
  for (const Column& column : table.columns) {
    const bool has_time_name = classify_name(column.name) == NameClass::kTime ||
                               find_choice("asof|cutoff|snapshot", canonical_name(column.name)) >= 0;
    if (column.name == *config.label || (!has_time_name && !DateColumn::is_likely(column))) continue;
    if (found != nullptr) {
      refuse("{}: both {} and {} could hold the times; rename the right one to {}", table.name,
             quote(found->name), quote(column.name), quote(*config.time));
    }
    found = &column;
  }
  return found;
}

DatedQueries read_dated_queries(const Table& table, const Dataset& data, std::span<const NodeId> entities,
                                const ReadConfig& config, bool requires_labels, Reporter& reporter) {
  const Column* time_column = find_query_time_column(table, config);
  const Column& id_column = find_query_id_column(table, data, entities, time_column, config);
  Cells ids = id_column.cells;
  const std::vector<NodeId> nodes = find_query_nodes(table, id_column, ids, data, entities);
  std::vector<double> times;
  if (time_column != nullptr) times = read_query_times(table, *time_column, data, *config.date_order);
  for (Index row = 0; row < table.rows(); ++row) {
    if (time_column == nullptr)
      times.push_back(nodes[row] == kNone || data.node_times.empty() ? NAN : data.node_times[nodes[row]]);
    if (time_column != nullptr && std::isnan(times[row]))
      refuse("{}: the time is missing; add it, or remove the row", table.where(row, *time_column));
  }
  if (table.rows() > 0 && std::ranges::all_of(times, [](double time) { return std::isnan(time); }))
    refuse("{} has no column {}, and the rows of its ids have no times; add that column", table.name,
           quote(*config.time));
  if (requires_labels && time_column == nullptr && Interner(ids).size() < table.rows())
    refuse("{} repeats ids but has no column of times; name that column {}", table.name, quote(*config.time));
  if (const Index count = std::ranges::count(nodes, kNone); count > 0) {
    const std::string example = quote(ids[std::ranges::find(nodes, kNone) - nodes.begin()]);
    if (requires_labels && count == table.rows())
      refuse("{}: {} has none of its ids, such as {}; name the column of ids with --id", table.name,
             data.name, example);
    reporter.notice("{}: {} an id that {} lacks, such as {}; such an entity has no columns and no history",
                    table.name, counted(count, "row has", "rows have"), data.name, example);
  }

  const SplitColumns split =
      requires_labels
          ? SplitColumns(table, config, find_ignored_columns(table, *config.ignore, ColumnNumbers::kSkip))
          : SplitColumns();
  const Column* labels =
      requires_labels ? find_query_label_column(table, std::array{&id_column, time_column}, split, config)
                      : nullptr;
  std::vector<NodeId> order = sequence(table.rows());
  std::ranges::stable_sort(order, [&](NodeId a, NodeId b) {
    const auto get_time = [&](NodeId row) { return std::isnan(times[row]) ? -INFINITY : times[row]; };
    if (get_time(a) != get_time(b)) return get_time(a) < get_time(b);
    return ids[a] != ids[b] ? ids[a] < ids[b] : labels != nullptr && labels->cells[a] < labels->cells[b];
  });
  const auto rows = std::make_shared<Dataset>(make_row_dataset(
      table.name, kQueryRowName, Strings::generate(table.rows(), [&](Index i) { return ids[order[i]]; })));
  rows->output_order = positions_in(order, table.rows());
  rows->node_times = select(times, order);
  rows->columns = data.columns;  // the split by time checks that no edge has a time column of another name
  rows->features.keeps_outliers = *config.keep_outliers;
  if (time_column != nullptr)
    rows->features.table.columns.push_back({"time", time_column->cells.select_rows(order)});
  if (labels != nullptr) rows->labels = read_labels(table, *labels, rows->output_order, rows->node_count());
  if (!split.empty()) rows->split = split.read_split(table, rows->output_order, rows->node_count());
  for (const Column& column : table.columns) {
    using enum ColumnRole;
    rows->columns.push_back({table.name, column.name,
                             &column == &id_column     ? kId
                             : &column == time_column  ? kTime
                             : &column == labels       ? kLabel
                             : split.contains(&column) ? kSplit
                                                       : kUnused});
  }
  return {select(nodes, order), rows};
}

void set_dated_labels(Dataset& data, const Table& table, std::span<const NodeId> entities,
                      const ReadConfig& config, Reporter& reporter) {
  data.queries = read_dated_queries(table, data, entities, config, true, reporter);
  data.labels = {};
  std::vector<std::string_view> unused_names;
  for (const ColumnUse& use : std::span(data.queries.rows->columns).last(table.columns.size())) {
    data.columns.push_back(use);
    if (use.role == ColumnRole::kUnused && !use.column.empty()) unused_names.push_back(use.column);
  }
  warn_about_unused_names(table, unused_names, "a label table gives only ids, times, labels and the split",
                          reporter);
}

DatedQueries list_rows_as_queries(const Dataset& data, std::span<const NodeId> nodes) {
  const auto select_text = [&](const Strings& texts) {
    return Strings::generate(texts.empty() ? 0 : std::ssize(nodes), [&](Index i) { return texts[nodes[i]]; });
  };
  const auto rows =
      std::make_shared<Dataset>(make_row_dataset(data.name, kQueryRowName, select_text(data.ids)));
  rows->output_order = select(positions_in(nodes, data.node_count()), data.output_order);
  std::erase(rows->output_order, kNone);
  rows->node_times =
      data.node_times.empty() ? std::vector<double>(nodes.size(), NAN) : select(data.node_times, nodes);
  rows->features.keeps_outliers = data.features.keeps_outliers;
  const LabelText& labels = data.labels;
  rows->labels = {labels.source,
                  labels.delimiter,
                  select_text(labels.of_node),
                  labels.lines.empty() ? labels.lines : select(labels.lines, nodes),
                  labels.type,
                  labels.is_declared_text};
  if (!data.split.empty()) rows->split = select(data.split, nodes);
  if (std::ranges::count(rows->split, Part::kUnassigned) == std::ssize(nodes)) rows->split.clear();
  return {{std::from_range, nodes}, rows};
}

bool has_date_times(const Dataset& data) {
  if (data.schema && data.schema->has_dates()) return true;
  const double magnitude = find_time_magnitude(data);
  return magnitude >= kMinEpochSeconds && magnitude < kMaxEpochSeconds;
}

// A year or a day number would silently be a time in 1970, and a date would follow all small numbers.
void check_time_scale(const Table& table, const Column& column, std::span<const double> times,
                      const Dataset& data) {
  const double expected = find_time_magnitude(data),
               actual = std::ranges::fold_left(times, NAN,
                                               [](double a, double b) { return std::fmax(a, std::abs(b)); });
  const auto classify = [](double magnitude) {
    return magnitude < kMinEpochSeconds ? 0 : magnitude < kMaxEpochSeconds ? 1 : 2;
  };
  if (!std::isnan(expected) && !std::isnan(actual) && classify(expected) != classify(actual) &&
      !(holds_date_text(column) && has_date_times(data)) &&
      std::max(expected, actual) > 4 * std::min(expected, actual)) {
    refuse(
        "{}: {} is on another scale than the times of {}; write times as it does, and dates in full, as in "
        "2024-03-01",
        table.name, quote(column.cells[0]), data.name);
  }
}

double parse_query_time(const std::string& text, const Dataset& data, DateOrder order) {
  Table table{"--as-of", {{"time"}}};
  table.add_row(1, {trim(text)});
  const Column& column = table.columns[0];
  if (const std::optional<double> number = parse_number(column.cells[0]);
      number ? !std::isfinite(*number) : DateColumn(table, column, order).dates == 0)
    refuse("--as-of cannot be {}; give a number, or a time such as 2024-03-01 or 2024-03-01T12:30:00Z",
           quote(text));
  return read_query_times(table, column, data, order)[0];
}

double parse_duration(std::string_view text, const Dataset& data) {
  constexpr double kDay = 86'400;
  // Months and years have their greatest lengths, so that no label is taken to be known too early.
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"s|sec|second|seconds", 1},
                                                                              {"min|minute|minutes", 60},
                                                                              {"h|hour|hours", 3600},
                                                                              {"d|day|days", kDay},
                                                                              {"w|week|weeks", 7 * kDay},
                                                                              {"mo|month|months", 31 * kDay},
                                                                              {"y|year|years", 366 * kDay}});
  const std::size_t length = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> count = parse_number(text.substr(0, length));
  const std::string name = lower_case(trim(text.substr(length)));
  const auto* unit =
      std::ranges::find_if(kUnits, [&](const auto& entry) { return find_choice(entry.first, name) >= 0; });
  if (!count || !std::isfinite(*count) || (!name.empty() && unit == kUnits.end()))
    refuse("--label-horizon cannot be {}; give a number and one of s, min, h, d, w, mo and y, such as 30d",
           quote(text));
  const bool has_dates = has_date_times(data);
  if (name.empty() && *count > 0 && has_dates)
    refuse("--label-horizon {0} needs a unit, since the times are dates; write {0}d or {0}s", text);
  if (!name.empty() && !has_dates && !std::isnan(find_time_magnitude(data)))
    refuse(
        "--label-horizon {} has a unit, but the times of {} are not dates; give a plain number in their "
        "units",
        text, data.name);
  return *count * (name.empty() ? 1 : unit->second);
}

}  // namespace hiergraph
