#include "dataset/schema/endpoint_inference.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "table/numbers.h"
#include "table/table_sample.h"
#include "table/times.h"

namespace hiergraph {
namespace {

constexpr std::size_t kMaxCandidates = 24;
constexpr int kMinMargin = 2;

// Statistics of one column's sample.
struct ColumnProfile {
  const Column* column = nullptr;
  NameClass name = NameClass::kUnknown;
  std::vector<NodeId> codes{};             // for each row, into a dictionary that all profiles share
  std::vector<NodeId> distinct{};          // the sorted codes of the values that are not missing
  double min = INFINITY, max = -INFINITY;  // of the numbers
  bool is_numeric = false;
  bool is_attribute = false;      // fractions, dates or mostly missing values, or named like them
  bool is_time_like = false;      // integers in the range of years or of Unix times
  bool is_unique = false;         // no value repeats
  bool is_nearly_unique = false;  // at most a tenth of the whole table's values are estimated to repeat
  bool is_sequence = false;       // the integers of a range as long as the table
  bool is_few_valued = false;     // compared with the other columns
  bool is_listed = false;         // the node table has most of the values
  bool is_row_id = false;
  bool is_property = false;  // of the nodes in another column, as "user_city" is of "user_id"

  Index distinct_count() const { return std::ssize(distinct); }
};

// Integers of 17 or more digits are generated ids as often as nanoseconds.
bool is_time_range(double min, double max) {
  return (min >= 1900 && max <= 2100) || (max < 1e16 && is_timestamp_range(min, max));
}

ColumnProfile profile_column(const Table& table, const Column& column, const Column& sample,
                             Interner& dictionary, const ListedIds& listed_ids) {
  ColumnProfile profile{&column,
                        table.header == Header::kPresent ? classify_name(column.name) : NameClass::kUnknown,
                        dictionary.add_all(sample.cells)};
  profile.distinct = profile.codes;
  std::erase_if(profile.distinct, [&](NodeId code) { return is_surely_gap(dictionary.strings()[code]); });
  const Index filled_count = profile.distinct_count();
  std::ranges::sort(profile.distinct);
  profile.distinct.erase(std::ranges::unique(profile.distinct).begin(), profile.distinct.end());

  Index number_count = 0, fraction_count = 0, word_count = 0, listed_count = 0;
  std::vector<std::string_view> values;
  for (const NodeId code : profile.distinct) {
    const std::string_view value = values.emplace_back(dictionary.strings()[code]);
    listed_count += listed_ids.contains(value) ? 1 : 0;
    if (const std::optional<double> number = parse_number(value)) {
      ++number_count;
      fraction_count += *number != std::floor(*number) ? 1 : 0;
      profile.min = std::min(profile.min, *number);
      profile.max = std::max(profile.max, *number);
    } else if (looks_numeric(value)) {
      ++number_count;
      ++fraction_count;
    } else {
      word_count += is_gap(value) ? 0 : 1;
    }
  }
  std::ranges::sort(values);
  Column sorted_values;
  for (const std::string_view value : std::views::take(values, 20)) sorted_values.cells.push_back(value);

  profile.is_numeric = number_count > 10 * word_count;
  const bool has_attribute_name = profile.name == NameClass::kTime || profile.name == NameClass::kAmount ||
                                  profile.name == NameClass::kMeasure;
  const bool has_fractions =
      profile.is_numeric && 10 * fraction_count > number_count && !is_id_name(profile.name);
  profile.is_attribute = has_attribute_name || has_fractions || 2 * filled_count < sample.cells.size() ||
                         (!profile.is_numeric && DateColumn::is_likely(sorted_values));
  profile.is_time_like =
      profile.is_numeric && !is_id_name(profile.name) && is_time_range(profile.min, profile.max);
  profile.is_unique = profile.distinct_count() == sample.cells.size();
  // A sample of a fraction f of the rows has both rows of a repeat with probability f * f.
  profile.is_nearly_unique =
      10 * (filled_count - profile.distinct_count()) * table.rows() <= filled_count * filled_count;
  const double range_fraction = (profile.max - profile.min + 1) / static_cast<double>(table.rows());
  profile.is_sequence =
      profile.is_unique && profile.is_numeric && range_fraction <= 1 && range_fraction > 0.99;
  profile.is_listed = 2 * listed_count > profile.distinct_count();
  return profile;
}

Index count_shared_values(const ColumnProfile& a, const ColumnProfile& b) {
  std::vector<NodeId> shared;
  std::ranges::set_intersection(a.distinct, b.distinct, std::back_inserter(shared));
  return std::ssize(shared);
}

Index count_distinct_pairs(const ColumnProfile& a, const ColumnProfile& b) {
  std::vector<std::pair<NodeId, NodeId>> pairs(a.codes.size());
  for (std::size_t row = 0; row < pairs.size(); ++row) pairs[row] = {a.codes[row], b.codes[row]};
  std::ranges::sort(pairs);
  return std::ranges::unique(pairs).begin() - pairs.begin();
}

Index count_equal_rows(const ColumnProfile& a, const ColumnProfile& b) {
  Index equal_count = 0;
  for (std::size_t row = 0; row < a.codes.size(); ++row) equal_count += a.codes[row] == b.codes[row] ? 1 : 0;
  return equal_count;
}

// Returns whether `dependent` is an attribute of `key`, as a user's country is: each repeated key has one
// value.
bool determines_column(const ColumnProfile& key, const ColumnProfile& dependent) {
  return std::ssize(key.codes) - key.distinct_count() >= 5 &&
         count_distinct_pairs(key, dependent) == key.distinct_count();
}

// Returns whether the columns identify nearly the same things, as a node's id and its name do.
bool are_aliases(const ColumnProfile& a, const ColumnProfile& b) {
  return &a == &b || (!a.is_unique &&
                      4 * count_distinct_pairs(a, b) <= 5 * std::min(a.distinct_count(), b.distinct_count()));
}

// Scores the evidence that both columns draw on one set of ids. Unrelated small integers overlap too, so they
// count for less. Values that are equal within a row, as in a name and its short form, do not count.
int score_overlap(const ColumnProfile& a, const ColumnProfile& b) {
  const Index shared_count = count_shared_values(a, b);
  if (shared_count == 0 || 2 * count_equal_rows(a, b) > std::ssize(a.codes)) return 0;
  if (!a.is_numeric && !b.is_numeric) {
    const bool is_substantial =
        shared_count >= 20 || 10 * shared_count >= std::min(a.distinct_count(), b.distinct_count());
    return !is_substantial ? 0 : a.is_few_valued && b.is_few_valued ? 3 : 6;
  }
  const Index union_count = a.distinct_count() + b.distinct_count() - shared_count;
  if (shared_count >= 10 && 10 * shared_count >= 6 * union_count) return 4;
  return 10 * shared_count >= 3 * union_count ? 2 : 0;
}

bool is_identified(const ColumnProfile& profile) {
  return is_id_name(profile.name) || (profile.is_listed && !profile.is_numeric);
}

int score_column(const ColumnProfile& profile) {
  int score = profile.is_numeric ? 0 : 1;
  if (is_id_name(profile.name)) score += 2;
  if (profile.is_listed) score += profile.is_numeric ? 1 : 4;
  if (profile.name == NameClass::kCategory) score -= 3;
  if (profile.is_property) score -= 3;
  if (profile.is_time_like) score -= 4;
  if (profile.is_row_id) score -= 4;
  return score;
}

// Limits a wide table to its first columns and those with the most promising names, in the table's order.
std::vector<const Column*> select_candidates(std::span<const Column* const> columns) {
  std::vector<const Column*> selected(std::from_range, columns);
  if (selected.size() <= kMaxCandidates) return selected;
  std::map<const Column*, int> priority;
  std::vector<std::string> names;
  for (const Column* column : columns) {
    priority[column] = names.size() < 4 ? 4 : is_id_name(classify_name(column->name)) ? 1 : 0;
    names.push_back(column->name);
  }
  for (const PairedNames& pair : find_paired_names(names)) {
    for (const std::size_t index : {pair.source, pair.target}) {
      if (int& value = priority[columns[index]]; pair.is_strong || value % 2 == 1) value |= 2;
    }
  }
  std::ranges::stable_sort(selected, std::greater(), [&](const Column* column) { return priority[column]; });
  selected.resize(kMaxCandidates);
  std::ranges::sort(selected);
  return selected;
}

struct ScoredPair {
  const ColumnProfile *source, *target;
  int score = 0;
  bool is_leading = false;    // the first two columns after any row id
  bool is_plausible = false;  // as endpoints, whatever the other pairs score
  int name_score = 0;
  bool has_direct_evidence = false;  // from names, shared text or the node table, not from cardinalities
};

class EndpointScorer {
 public:
  EndpointScorer(const Table& table, std::span<const Column* const> columns, const ListedIds& listed_ids)
      : has_header_(table.header == Header::kPresent) {
    const Table sample = sample_rows(table, columns);
    Interner dictionary;
    std::vector<std::string> names;
    Index max_distinct_count = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const ColumnProfile& profile = profiles_.emplace_back(
          profile_column(table, *columns[i], sample.columns[i], dictionary, listed_ids));
      max_distinct_count = std::max(max_distinct_count, profile.distinct_count());
      names.push_back(columns[i]->name);
    }
    if (has_header_) paired_names_ = find_paired_names(names);
    for (ColumnProfile& profile : profiles_) {
      const Index count = profile.distinct_count();
      profile.is_few_valued = count <= 20 && (count == 1 ? 2 : 3) * count <= max_distinct_count;
      const bool is_unnamed_index = !has_header_ && &profile == profiles_.data() && profile.is_sequence &&
                                    !profiles_[1].is_numeric && !profiles_[1].is_few_valued;
      // An edge's id repeats where a table lists both directions, so a column named only "id" need not be
      // unique.
      const bool is_named_index =
          profile.name == NameClass::kRecordId &&
          (profile.is_unique || count == 1 || canonical_name(profile.column->name).size() <= 2);
      profile.is_row_id = is_unnamed_index || is_named_index;
      if (!profile.is_row_id && leading_.size() < 2) {
        leading_.push_back(&profile);
      } else if (is_id_name(profile.name) && !profile.is_attribute) {
        has_later_id_name_ = true;
      }
    }
    for (ColumnProfile& profile : profiles_) profile.is_property = is_node_property(profile);
    if (leading_.size() == 2) compare_leading_columns();
  }

  // Returns whether `pair` holds two attributes of a table with a row for each node, or its id and an alias.
  bool is_node_table(const ScoredPair& pair) const {
    constexpr std::size_t kMinRowCount = 10;
    const auto has_id_suffix = [](const ColumnProfile& profile) {
      return canonical_name(profile.column->name).ends_with("id");
    };
    const ColumnProfile &source = *pair.source, &target = *pair.target;
    const bool is_one_id_set = pair.is_leading && !source.is_few_valued && !target.is_few_valued &&
                               score_overlap(source, target) > 0;
    if (!has_header_ || source.codes.size() < kMinRowCount || pair.name_score > 0 || is_one_id_set ||
        (has_id_suffix(source) && has_id_suffix(target)))
      return false;
    const bool has_node_ids = std::ranges::any_of(profiles_, [](const ColumnProfile& profile) {
      return profile.is_unique && std::ranges::contains(kIdNames, canonical_name(profile.column->name));
    });
    if (source.is_nearly_unique && target.is_nearly_unique)
      return has_node_ids || (profiles_[0].is_unique && has_id_suffix(profiles_[0]));
    return has_node_ids && (source.is_nearly_unique || target.is_nearly_unique) &&
           !(is_identified(source) && is_identified(target));
  }

  bool is_named_pair_doubtful(EndpointColumns named) const {
    const ColumnProfile *few = &*std::ranges::find(profiles_, named.source, &ColumnProfile::column),
                        *other = &*std::ranges::find(profiles_, named.target, &ColumnProfile::column);
    if (few->distinct_count() > other->distinct_count()) std::swap(few, other);
    if (!few->is_few_valued || count_shared_values(*few, *other) > 0) return false;
    return std::ranges::any_of(profiles_, [&](const ColumnProfile& profile) {
      const bool is_repeated_text =
          profile.name == NameClass::kUnknown && !profile.is_numeric && !profile.is_unique;
      return (is_id_name(profile.name) || is_repeated_text) && !profile.is_attribute &&
             profile.distinct_count() >= 3 * few->distinct_count() && !are_aliases(profile, *other);
    });
  }

  std::vector<ScoredPair> score_pairs() const {
    std::vector<ScoredPair> pairs;
    for (std::size_t a = 0; a < profiles_.size(); ++a) {
      for (std::size_t b = a + 1; b < profiles_.size(); ++b) pairs.push_back(score_pair(a, b));
    }
    return pairs;
  }

 private:
  // Leading columns that share values hold ids, even in the range of times. Leading integers that share none
  // may number the two sides of a graph.
  void compare_leading_columns() {
    ColumnProfile &first = profiles_[leading_[0] - profiles_.data()],
                  &second = profiles_[leading_[1] - profiles_.data()];
    if (!first.is_numeric || !second.is_numeric || first.is_attribute || second.is_attribute) return;
    const bool shares_values = count_shared_values(first, second) > 0;
    if (score_overlap(first, second) > 0 || (shares_values && first.is_time_like && second.is_time_like))
      first.is_time_like = second.is_time_like = false;
    has_leading_sides_ = !shares_values && !first.is_time_like;
  }

  // Returns whether `b` holds weights or counts that overlap `a` by coincidence. A time column followed by
  // two endpoints has the same ranges, but few rows with equal ids.
  bool is_overlap_coincidental(const ColumnProfile& a, const ColumnProfile& b) const {
    constexpr double kMaxSmallestWeight = 100;
    if (!has_leading_sides_ || !a.is_numeric || !b.is_numeric || b.min > kMaxSmallestWeight) return false;
    const Index equal_count = count_equal_rows(a, b);
    const Index id_count = std::max(a.distinct_count(), b.distinct_count());
    return &a == leading_[0] || (equal_count >= 3 && 2 * equal_count * id_count >= std::ssize(a.codes));
  }

  bool is_node_property(const ColumnProfile& profile) const {
    if (is_id_name(profile.name) || profile.is_attribute || std::ranges::contains(leading_, &profile))
      return false;
    return std::ranges::any_of(profiles_, [&](const ColumnProfile& key) {
      const bool may_hold_nodes =
          !key.is_attribute && (is_id_name(key.name) || std::ranges::contains(leading_, &key));
      return may_hold_nodes && key.distinct_count() > profile.distinct_count() &&
             determines_column(key, profile);
    });
  }

  // Also orients `pair` by the names.
  int score_names(std::size_t a, std::size_t b, ScoredPair& pair) const {
    const auto names = std::ranges::find_if(paired_names_, [&](const PairedNames& paired) {
      return std::minmax(paired.source, paired.target) == std::minmax(a, b);
    });
    if (names != paired_names_.end()) {
      if (names->source == b) std::swap(pair.source, pair.target);
      if (pair.source->is_time_like && !pair.is_leading) return 0;
      if (names->is_strong) return 8;
      return names->has_stem || !pair.source->is_numeric || pair.is_leading ? 4 : 0;
    }
    if (canonical_name(pair.source->column->name) == "id" &&
        is_self_reference_name(pair.target->column->name))
      return 12;
    const auto [first, second] = std::minmax(pair.source->name, pair.target->name);
    return first == NameClass::kUser && second == NameClass::kItem ? 4 : 0;
  }

  ScoredPair score_pair(std::size_t a, std::size_t b) const {
    const ColumnProfile &first = profiles_[a], &second = profiles_[b];
    ScoredPair pair{&first, &second, score_column(first) + score_column(second),
                    leading_ == std::vector{&first, &second}};
    const int name_score = score_names(a, b, pair);
    // The keys of unrelated database tables all count from 1.
    const bool are_unrelated_keys =
        name_score == 0 && first.is_numeric && (is_id_name(first.name) || is_id_name(second.name));
    const bool ignores_overlap = are_unrelated_keys || first.is_time_like || second.is_time_like ||
                                 (name_score == 0 && is_overlap_coincidental(first, second));
    const int overlap_score = ignores_overlap ? 0 : score_overlap(first, second);
    const bool has_attribute = first.is_attribute || second.is_attribute;
    pair.name_score = name_score;
    pair.has_direct_evidence = name_score > 0 ||
                               (overlap_score > 0 && !first.is_numeric && !second.is_numeric) ||
                               (is_identified(first) && is_identified(second));
    pair.score += name_score + overlap_score;
    if (pair.is_leading) pair.score += !has_header_ ? 3 : has_later_id_name_ ? 1 : 2;
    if (first.is_few_valued || second.is_few_valued) pair.score -= 3;
    if (has_attribute) pair.score -= 2 * std::max(name_score, 3);
    if (determines_column(first, second) || determines_column(second, first))
      pair.score -= name_score > 0 ? 1 : 3;
    if (pair.is_leading) {
      const bool are_both_categories =
          first.name == NameClass::kCategory && second.name == NameClass::kCategory;
      const bool holds_decimal_ids =
          first.name == NameClass::kUnknown && second.name == NameClass::kUnknown && overlap_score > 0;
      pair.is_plausible = !has_header_ || (has_attribute ? holds_decimal_ids : !are_both_categories);
    } else {
      pair.is_plausible = !has_attribute && pair.score > 0;
    }
    return pair;
  }

  bool has_header_;
  std::vector<ColumnProfile> profiles_;
  std::vector<PairedNames> paired_names_;
  std::vector<const ColumnProfile*> leading_;
  bool has_later_id_name_ = false;
  bool has_leading_sides_ = false;
};

// Returns whether the pairs give nearly the same graph.
bool are_equivalent(const ScoredPair& a, const ScoredPair& b) {
  return (are_aliases(*a.source, *b.source) && are_aliases(*a.target, *b.target)) ||
         (are_aliases(*a.source, *b.target) && are_aliases(*a.target, *b.source));
}

// Returns whether `rival`, which scores no higher, leaves the choice of `best` in doubt.
bool is_contested(const ScoredPair& best, const ScoredPair& rival, bool has_header) {
  if (!rival.is_plausible) return false;
  const auto is_in_best = [&](const ColumnProfile* column) {
    return column == best.source || column == best.target;
  };
  if (best.is_leading) {
    // Position is the convention of a table without a header. With one, two leading columns of one type yield
    // only to a column that has some evidence.
    const bool is_variation =
        best.source->is_numeric == best.target->is_numeric && !rival.has_direct_evidence &&
        (is_in_best(rival.source) ? !is_identified(*rival.target)
                                  : is_in_best(rival.target) && !is_identified(*rival.source));
    if (!has_header || is_variation) return false;
  }
  const auto is_suspect = [](const ColumnProfile* column) {
    return column->is_time_like || column->name == NameClass::kCategory;
  };
  const bool overrides_position = has_header && rival.is_leading && !best.has_direct_evidence &&
                                  !is_suspect(rival.source) && !is_suspect(rival.target);
  return (overrides_position || best.score - rival.score < kMinMargin) && !are_equivalent(best, rival);
}

// Of the pairs that are named like `best` and give nearly its graph, returns the one that joins the node
// table, then the one with the most nodes, then the first: names that repeat would merge nodes that their ids
// keep apart.
const ScoredPair& choose_among_aliases(std::span<const ScoredPair> pairs, const ScoredPair& best) {
  const auto get_rank = [&](const ScoredPair& pair) {
    const int listed_count = (pair.source->is_listed ? 1 : 0) + (pair.target->is_listed ? 1 : 0);
    return std::tuple(listed_count, pair.source->distinct_count() + pair.target->distinct_count(),
                      best.source - pair.source, best.target - pair.target);
  };
  const ScoredPair* chosen = &best;
  for (const ScoredPair& pair : pairs) {
    if (best.name_score > 0 && pair.name_score == best.name_score && pair.is_plausible &&
        get_rank(pair) > get_rank(*chosen) && are_equivalent(best, pair))
      chosen = &pair;
  }
  return *chosen;
}

}  // namespace

bool is_timestamp_range(double min, double max) {
  constexpr auto kRanges = std::to_array<std::pair<double, double>>(
      {{3e8, 2.5e9}, {3e11, 2.5e12}, {3e14, 2.5e15}, {3e17, 2.5e18}, {1.9e11, 2.1e11}, {1.9e13, 2.1e13}});
  return std::ranges::any_of(kRanges,
                             [&](const auto& range) { return min >= range.first && max <= range.second; });
}

bool is_named_pair_doubtful(const Table& table, std::span<const Column* const> columns,
                            EndpointColumns named) {
  std::vector<const Column*> selected = select_candidates(columns);
  for (const Column* column : {named.source, named.target}) {
    if (!std::ranges::contains(selected, column)) selected.push_back(column);
  }
  return EndpointScorer(table, selected, {}).is_named_pair_doubtful(named);
}

std::optional<EndpointColumns> infer_endpoints(const Table& table, std::span<const Column* const> candidates,
                                               EndpointColumns given, const ListedIds& listed_ids) {
  const Column* given_column = given.source != nullptr ? given.source : given.target;
  std::vector<const Column*> columns = select_candidates(candidates);
  if (given_column != nullptr) columns.insert(columns.begin(), given_column);
  const EndpointScorer scorer(table, columns, listed_ids);
  std::vector<ScoredPair> pairs = scorer.score_pairs();
  std::erase_if(pairs, [&](const ScoredPair& pair) {
    return given_column != nullptr && pair.source->column != given_column &&
           pair.target->column != given_column;
  });
  std::ranges::stable_sort(pairs, std::greater(), [](const ScoredPair& pair) {
    return std::tuple(pair.score, pair.is_leading,
                      pair.source->distinct_count() + pair.target->distinct_count());
  });
  const ScoredPair& best = pairs.front();
  if (!best.is_plausible) return std::nullopt;
  if (given_column == nullptr && !listed_ids.exists() && scorer.is_node_table(best)) return std::nullopt;
  for (const ScoredPair& rival : std::views::drop(pairs, 1)) {
    if (is_contested(best, rival, table.header == Header::kPresent)) return std::nullopt;
  }
  const ScoredPair& chosen = choose_among_aliases(pairs, best);
  EndpointColumns endpoints{chosen.source->column, chosen.target->column};
  if (endpoints.source == given.target || endpoints.target == given.source)
    std::swap(endpoints.source, endpoints.target);
  return endpoints;
}

}  // namespace hiergraph
