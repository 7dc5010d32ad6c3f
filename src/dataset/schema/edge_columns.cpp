#include "dataset/schema/edge_columns.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/edge_table.h"
#include "dataset/schema/endpoint_inference.h"
#include "dataset/schema/graph_membership.h"
#include "table/column_index.h"
#include "table/numbers.h"
#include "table/table_sample.h"
#include "table/times.h"

namespace hiergraph {
namespace {

using Endpoints = std::pair<std::size_t, std::size_t>;

// The positions of a usual pair of names.
std::optional<Endpoints> find_endpoints(std::span<const std::string> names) {
  std::vector<std::string> canonical;
  for (const std::string& name : names) canonical.push_back(canonical_name(name));
  const auto find = [&](const std::string& source, const std::string& target) -> std::optional<Endpoints> {
    const auto s = std::ranges::find(canonical, source), t = std::ranges::find(canonical, target);
    if (s == canonical.end() || t == canonical.end()) return std::nullopt;
    return Endpoints(s - canonical.begin(), t - canonical.begin());
  };
  for (const NamePair& pair : kEndpointNames) {
    for (const std::string_view view : kEndpointAffixes) {
      const std::string affix(view), source(pair.source), target(pair.target);
      if (const auto found = find(source + affix, target + affix)) return found;
      if (const auto found = find(affix + source, affix + target)) return found;
    }
  }
  return std::nullopt;
}

std::vector<std::string> get_names(std::span<const Column* const> columns) {
  return {std::from_range, std::views::transform(columns, &Column::name)};
}

// Returns whether `pair` is the first two of `columns`, after any row id.
bool is_leading_pair(std::span<const Column* const> columns, EndpointColumns pair) {
  const std::size_t first_index = classify_name(columns[0]->name) == NameClass::kRecordId ? 1 : 0;
  return first_index + 1 >= columns.size() || std::max(pair.source, pair.target) <= columns[first_index + 1];
}

// Throws InputError if the column "source" of `named` may hold provenance, or "target" a class.
void check_conventional_pair(const Table& table, std::span<const Column* const> columns,
                             EndpointColumns named) {
  if (canonical_name(named.source->name) != "source" || is_leading_pair(columns, named) ||
      !is_named_pair_doubtful(table, columns, named))
    return;
  refuse(
      "{}: {} or {} has very few values, and another column looks like ids; choose two of {} with --source "
      "and --target",
      table.name, quote(named.source->name), quote(named.target->name), format_column_names(table));
}

// Returns the conventional pair of names among `columns`, if it needs no support from the values. Names such
// as "start" and "end", or "from" and "to" after other columns, often hold times.
std::optional<EndpointColumns> find_conventional_pair(std::span<const Column* const> columns) {
  const auto start = std::ranges::find(columns, "_start", &Column::name),
             end = std::ranges::find(columns, "_end", &Column::name);
  if (start != columns.end() && end != columns.end()) return EndpointColumns{*start, *end};  // APOC
  const std::optional<Endpoints> pair = find_endpoints(get_names(columns));
  if (!pair) return std::nullopt;
  const Column *source = columns[pair->first], *target = columns[pair->second];
  const std::string name = canonical_name(source->name);
  const bool is_leading = is_leading_pair(columns, {source, target});
  const bool is_weak = std::ranges::contains(kWeakSourceNames, name) || name == "from";
  if (is_weak && (!is_leading || (columns.size() > 2 && DateColumn::is_likely(*source)))) return std::nullopt;
  return EndpointColumns{source, target};
}

// "user_id" or "customer": a word for a kind of thing, which one thing is not called.
bool names_a_kind(std::string_view cell) {
  std::string name = canonical_name(cell);
  if (name.ends_with('1') || name.ends_with('2')) name.pop_back();
  const std::string spelled = lower_case(cell);
  return std::ranges::contains(kKindNames, name) || spelled.ends_with("_id") || spelled.ends_with(" id") ||
         spelled.ends_with("name");
}

// Returns whether `column` holds numbers that are not timestamps.
bool holds_weights(const Table& table, const Column& column) {
  const Table sample = sample_rows(table, std::array{&column});
  const NumberColumn numbers(sample, sample.columns[0]);
  const double min = std::ranges::fold_left(numbers.values, double{INFINITY},
                                            [](double a, double b) { return std::fmin(a, b); });
  const double max =
      std::ranges::fold_left(numbers.values, min, [](double a, double b) { return std::fmax(a, b); });
  return numbers.is_mostly_numbers() && !is_timestamp_range(min, max);
}

}  // namespace

bool name_one_kind(std::string_view source, std::string_view target) {
  const std::string a = canonical_name(source), b = canonical_name(target);
  if (find_endpoints(std::vector{a, b})) return true;
  return !find_paired_names(std::vector{a, b}).empty() || (a == "id" && is_self_reference_name(b));
}

void settle_edge_header(Table& table, const ListedIds& listed_ids, Reporter& reporter) {
  if (table.header != Header::kUnsure) return;
  const std::string a(table.columns[0].cells[0]), b(table.columns[1].cells[0]);
  table.header = Header::kAbsent;
  if (listed_ids.contains(a) || listed_ids.contains(b)) return;
  for (Index row = 1; row < table.rows(); ++row) {
    for (const Column& column :
         std::span(table.columns).first(std::min<std::size_t>(table.columns.size(), 3))) {
      if (column.cells[row] == a || column.cells[row] == b) return;
    }
  }
  std::vector<std::string> first_row;
  first_row.reserve(table.columns.size());
  for (const Column& column : table.columns) first_row.emplace_back(column.cells[0]);
  const bool has_paired_names = std::ranges::any_of(
      find_paired_names(first_row), [](const PairedNames& pair) { return pair.is_strong && pair.has_stem; });
  if (!listed_ids.exists() && !has_paired_names && !names_a_kind(a) && !names_a_kind(b)) {
    refuse("{}, line {}: {} and {} could be column names or the first edge; pass --header yes or --header no",
           table.name, table.line(0), quote(a), quote(b));
  }
  reporter.notice("{}, line {}: read as column names; pass --header no if it is an edge", table.name,
                  table.line(0));
  table.promote_first_row_to_header();
}

EdgeColumns::EdgeColumns(const Table& table, const ReadConfig& config, const ListedIds& listed_ids) {
  // The numbers in --ignore count the node table's columns.
  const auto ignored = find_ignored_columns(table, *config.ignore, ColumnNumbers::kSkip);
  for (const Column& column : table.columns) {
    if (!ignored.contains(&column)) unused.push_back(&column);
  }
  const auto take_given = [&](const Option<std::string>& option, std::string_view flag) -> const Column* {
    if (!option.given()) return nullptr;
    take_column(&table.require(*option, flag));
    return table.find(*option);
  };
  source = take_given(config.source, "--source");
  target = take_given(config.target, "--target");
  label = table.find(*config.edge_label);
  take_column(label);
  if (config.edge_type.given() && !config.ignores_edge_types())
    relation = take_column(table.find(*config.edge_type));
  if (const Column *first = table.find(kSourceTypeNames), *second = table.find(kTargetTypeNames);
      std::ranges::contains(unused, first) && std::ranges::contains(unused, second)) {
    source_type = take_column(first);
    target_type = take_column(second);
  }
  if (config.time.given()) time = take_column(table.find(*config.time));
  if (table.columns.size() > 2 && !parse_number(*config.graph))
    graph = take_column(graph_column(table, config));
  const bool is_unweighted = config.ignores_weights() && table.find("none") == nullptr;
  if (!is_unweighted)
    weight =
        config.weight.given() ? take_given(config.weight, "--weight") : take_column(table.find(kWeightNames));
  if (weight == label) weight = nullptr;
  if (source == nullptr || target == nullptr) choose_endpoints(table, listed_ids);
  if (source == nullptr || target == nullptr || source == target)
    refuse("{}: an edge table needs two columns, a source and a target", table.name);
  if (weight == nullptr && !is_unweighted && table.header == Header::kAbsent) {
    const auto next = std::ranges::upper_bound(unused, target);
    const bool follows_endpoints = next != unused.end() && (next == unused.begin() || is_inferred);
    if (follows_endpoints && holds_weights(table, **next)) weight = take_column(*next);
  }
}

const Column* EdgeColumns::take_column(const Column* column) {
  return std::erase(unused, column) > 0 ? column : nullptr;
}

void EdgeColumns::choose_endpoints(const Table& table, const ListedIds& listed_ids) {
  const std::size_t missing_count = source == nullptr && target == nullptr ? 2 : 1;
  if (unused.size() < missing_count) return;
  EndpointColumns chosen{unused[0], unused[missing_count - 1]};
  const std::optional<EndpointColumns> conventional =
      table.header == Header::kPresent ? find_conventional_pair(unused) : std::nullopt;
  if (conventional) {
    if (missing_count == 2) check_conventional_pair(table, unused, *conventional);
    chosen = *conventional;
  } else if (unused.size() == missing_count || table.rows() == 0) {
    const std::vector<PairedNames> pairs =
        find_paired_names(get_names(std::array{chosen.source, chosen.target}));
    if (!pairs.empty() && pairs[0].source == 1) std::swap(chosen.source, chosen.target);
  } else if (const auto inferred = infer_endpoints(table, unused, {source, target}, listed_ids)) {
    is_inferred =
        missing_count == 2 && (inferred->source != chosen.source || inferred->target != chosen.target);
    chosen = *inferred;
  } else {
    const bool has_id_column =
        table.find(kIdNames) != nullptr || canonical_name(unused[0]->name).ends_with("id");
    refuse(
        "{}: cannot infer which columns hold an edge's endpoints; choose two of {} with --source and "
        "--target{}",
        table.name, format_column_names(table), has_id_column ? ". A table of nodes goes after --nodes" : "");
  }
  if (source == nullptr) source = take_column(chosen.source);
  if (target == nullptr) target = take_column(chosen.target);
}

ColumnRole EdgeColumns::role_of(const Column* column) const {
  if (column == source) return ColumnRole::kSource;
  if (column == target) return ColumnRole::kTarget;
  if (column == time) return ColumnRole::kTime;
  if (column == weight) return ColumnRole::kWeight;
  if (column == label) return ColumnRole::kLabel;
  if (column == relation) return ColumnRole::kRelation;
  if (column == source_type || column == target_type) return ColumnRole::kType;
  return column == graph || std::ranges::contains(unused, column) ? ColumnRole::kUnused
                                                                  : ColumnRole::kIgnored;
}

bool names_an_edge_table(std::span<const std::string> names) { return find_endpoints(names).has_value(); }

std::vector<const Column*> likely_endpoints(const Table& edges) {
  if (edges.columns.size() < 2) return {};
  const std::vector<std::string> names = edges.get_column_names();
  const std::vector<PairedNames> pairs = find_paired_names(names);
  const Endpoints fallback =
      !pairs.empty() && pairs[0].is_strong ? Endpoints(pairs[0].source, pairs[0].target) : Endpoints(0, 1);
  const auto [source, target] = find_endpoints(names).value_or(fallback);
  return {&edges.columns[source], &edges.columns[target]};
}

EdgeColumns endpoint_columns(Table& table, const ReadConfig& config, const Interner& ids,
                             Reporter& reporter) {
  if (table.columns.size() >= 2 && table.rows() > 1) settle_edge_header(table, ListedIds(ids), reporter);
  // The edge table's own column names hold here too, where this table has them.
  ReadConfig named;
  for (const auto option : {&ReadConfig::source, &ReadConfig::target}) {
    if (!parse_number(*(config.*option)) && table.find(*(config.*option)) != nullptr)
      named.*option = config.*option;
  }
  EdgeColumns columns(table, named, ListedIds(ids));
  for (const Column* column : {columns.source, columns.target})
    match_integer_spellings(table.get_cells(*column), ids);
  return columns;
}

}  // namespace hiergraph
