#include "preprocessing/labels.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "core/error.h"
#include "table/numbers.h"
#include "table/tokens.h"

namespace hiergraph {
namespace {

constexpr auto kPlaceholderWords = std::to_array<std::string_view>(
    {"unknown", "unk", "unlabeled", "unlabelled", "no label", "missing", "undefined", "not available", "tbd",
     "n.a.", "?", "??", "???", "--", ".", "\u2014"});
constexpr auto kPlaceholderNumbers = std::to_array<double>({-1, -9, -99, -100, -999, -9999});

bool is_test_node(const Dataset& data, NodeId v) {
  return !data.split.empty() && data.split[v] == Part::kTest;
}

[[noreturn]] void throw_ambiguous_placeholder(const std::string& source, std::string_view label) {
  refuse(
      "{0}: the label {1} could be a class or mean unlabelled; pass --unknown {2} if it means unlabelled, or "
      "--unknown NaN to keep it as a class",
      source, quote(label), label);
}

// Some words are classes only among their own kind: "NA" among codes such as "EU", "None" among capitalized
// names such as "Mild", and "-" beside "+".
bool is_placeholder_word(std::string_view label, const TokenCounter& labels) {
  const auto has_label = [&](const auto& predicate) {
    return std::ranges::any_of(labels.get_tokens(), predicate);
  };
  const auto is_lower = [](unsigned char c) { return std::islower(c) != 0; };
  if (label == "NA") {
    return has_label([&](std::string_view other) {
      return other.size() < 2 || other.size() > 4 || std::ranges::any_of(other, is_lower);
    });
  }
  if (label == "None")
    return !has_label([&](std::string_view other) { return other != label && !is_lower(other[0]); });
  if (label == "-") return !has_label([](std::string_view other) { return other == "+"; });
  return std::ranges::contains(kPlaceholderWords, lower_case(label));
}

// Returns the negative labels, if all of them are conventional for "unlabelled".
std::vector<std::string> find_placeholder_numbers(const TokenCounter& labels, const ReadConfig& config,
                                                  bool rejects_ambiguity, const std::string& source) {
  constexpr std::size_t kMaxClassCount = 20;
  std::vector<std::string> found;
  std::set<double> other_numbers;
  Index other_count = 0, zero_count = 0, minus_one_count = 0;
  for (NodeId i = 0; i < labels.size(); ++i) {
    const std::optional<double> value = parse_number(labels.get_token(i));
    zero_count += value == 0 ? labels.get_count(i) : 0;
    minus_one_count += value == -1 ? labels.get_count(i) : 0;
    if (value && *value < 0) {
      if (!std::ranges::contains(kPlaceholderNumbers, *value)) return {};
      found.emplace_back(labels.get_token(i));
    } else if (value || !is_placeholder_word(labels.get_token(i), labels)) {
      ++other_count;
      if (value && other_numbers.size() <= kMaxClassCount) other_numbers.insert(*value);
    }
  }
  if (other_count < 2) return {};  // -1 and 1 are the two classes
  if (minus_one_count == 0 || found.size() > 1) return found;
  // Among amounts, -1 is a real value unless it is far more frequent than its neighbor 0.
  const bool are_amounts = *config.label_type == LabelType::kNumber ||
                           (!config.label_type.given() && other_numbers.size() > kMaxClassCount);
  if (are_amounts) return minus_one_count > 3 * zero_count ? found : std::vector<std::string>();
  // The scale -1, 0, 1 is common too, but -1 is seldom the majority of it.
  if (other_numbers != std::set{0.0, 1.0} || 2 * minus_one_count > labels.get_total_count()) return found;
  if (rejects_ambiguity) throw_ambiguous_placeholder(source, "-1");
  return {};
}

std::vector<std::string> find_placeholders(const TokenCounter& labels, const ReadConfig& config,
                                           bool rejects_ambiguity, const std::string& source) {
  std::vector<std::string> found = find_placeholder_numbers(labels, config, rejects_ambiguity, source);
  for (const std::string_view label : labels.get_tokens()) {
    if (!is_placeholder_word(label, labels)) continue;
    if (rejects_ambiguity && (labels.size() == 2 || lower_case(label) == "missing"))
      throw_ambiguous_placeholder(source, label);
    found.emplace_back(label);
  }
  return found;
}

// Counts the labels of the nodes that are outside a given test split and no later than `end_time`.
TokenCounter count_labels(const Dataset& data, const ReadConfig& config, double end_time = INFINITY) {
  TokenCounter labels;
  for (NodeId v = 0; v < data.labels.of_node.size(); ++v) {
    const std::string_view label = without_zero_fraction(data.labels[v]);
    if (!is_test_node(data, v) && !is_surely_gap(label) && label != without_zero_fraction(*config.unknown) &&
        !(end_time < INFINITY && data.node_times[v] > end_time))
      labels.add(label);
  }
  return labels;
}

// With --time, what the earlier labels show to be a placeholder stays one, whatever the later labels are.
void add_earlier_placeholders(const Dataset& data, const ReadConfig& config,
                              std::vector<std::string>& placeholders) {
  std::vector<double> times;
  for (NodeId v = 0; v < std::ssize(data.node_times); ++v) {
    if (!data.labels[v].empty() && !std::isnan(data.node_times[v])) times.push_back(data.node_times[v]);
  }
  if (times.empty()) return;
  const auto end = times.begin() + std::ssize(times) * 4 / 5;
  std::ranges::nth_element(times, end);
  for (const std::string& label : find_placeholders(count_labels(data, config, *end), config, false, "")) {
    if (!std::ranges::contains(placeholders, label)) placeholders.push_back(label);
  }
}

// Returns whether `separator` joins classes: some class then also occurs alone, or at another position. A
// comma is common within a name, so most of the joined names must also occur in another label, or a third of
// them both alone and after a comma. "Yes" beside "Yes, maybe" is no such evidence.
bool separates_classes(const TokenCounter& labels, char separator) {
  struct Uses {
    std::set<int> positions;  // 0 if alone, 1 if first, 2 if later
    Index label_count = 0;
  };
  std::map<std::string_view, Uses> uses;
  for (const std::string_view label : labels.get_tokens()) {
    const std::vector<std::string_view> names = split(label, separator);
    for (std::size_t j = 0; j < names.size(); ++j) {
      uses[names[j]].positions.insert(names.size() == 1 ? 0 : j == 0 ? 1 : 2);
      ++uses[names[j]].label_count;
    }
  }
  Index joined_count = 0, recurring_count = 0, moving_count = 0, alone_count = 0;
  for (const auto& [name, use] : uses) {
    if (*use.positions.rbegin() == 0) continue;
    ++joined_count;
    recurring_count += use.label_count > 1 ? 1 : 0;
    moving_count += use.positions.size() > 1 ? 1 : 0;
    alone_count += use.positions.contains(0) && use.positions.contains(2) ? 1 : 0;
  }
  if (separator != ',') return moving_count > 0;
  return (2 * recurring_count > joined_count && 2 * moving_count >= joined_count) ||
         (alone_count > 0 && 3 * alone_count >= joined_count);
}

// "[bug]" and the intervals "[0, 10]" are names. Lists have quoted items, or differ in length.
bool are_bracketed_lists(const TokenCounter& labels) {
  std::set<std::ptrdiff_t> comma_counts;
  bool has_quotes = false;
  for (const std::string_view label : labels.get_tokens()) {
    if (!(label.starts_with('[') && label.ends_with(']')) &&
        !(label.starts_with('{') && label.ends_with('}')))
      return false;
    comma_counts.insert(std::ranges::count(label, ','));
    has_quotes |= label[1] == '\'' || label[1] == '"';
  }
  return has_quotes || comma_counts.size() > 1;
}

void infer_separator(const TokenCounter& labels, const ReadConfig& config, bool rejects_ambiguity,
                     const Dataset& data, LabelFormat& format) {
  const LabelType type = config.label_type.given() ? *config.label_type : data.labels.type;
  if (type == LabelType::kClass || type == LabelType::kNumber) return;

  if (are_bracketed_lists(labels)) {
    format.separator = ",";
    format.is_bracketed = true;
    return;
  }
  const Strings& names = labels.get_tokens();
  if (names.letters().contains(';')) return;
  for (const char separator : {'|', ','}) {
    const auto example = std::ranges::find_if(names, [&](std::string_view label) {
      return label.contains(separator) && (type == LabelType::kMulti || !looks_numeric(label));
    });
    if (example == names.end() ||
        (separator == ',' && data.labels.is_declared_text && type != LabelType::kMulti))
      continue;
    if (type == LabelType::kMulti || separates_classes(labels, separator)) {
      format.separator = separator;
      return;
    }
    if (separator == '|' && rejects_ambiguity) {
      refuse("{}: the label {} could be one class or several; pass --label-type class or --label-type multi",
             data.labels.source, quote(*example));
    }
  }
}

}  // namespace

LabelFormat LabelFormat::infer(const Dataset& data, const ReadConfig& config, Reporter* reporter) {
  const TokenCounter labels = count_labels(data, config);
  bool has_integer = false, has_fraction = false;
  for (NodeId v = 0; v < data.labels.of_node.size() && *config.label_type == LabelType::kClass; ++v) {
    if (is_test_node(data, v) || is_surely_gap(data.labels[v])) continue;
    has_integer |= !data.labels[v].contains('.');
    has_fraction |= without_zero_fraction(data.labels[v]).contains('.');
  }

  LabelFormat format;
  format.keeps_zero_fraction = data.labels.is_declared_text || (has_fraction && !has_integer);
  if (!config.unknown.given() && !config.positive.given()) {
    format.placeholders = find_placeholders(labels, config, reporter != nullptr, data.labels.source);
    add_earlier_placeholders(data, config, format.placeholders);
    std::ranges::sort(format.placeholders);
  }
  for (NodeId i = 0; i < labels.size() && reporter != nullptr; ++i) {
    if (!std::ranges::contains(format.placeholders, labels.get_token(i))) continue;
    reporter->notice("{}: the label {} is read as unlabelled, for {}; --unknown NaN keeps it as a label",
                     data.labels.source, quote(labels.get_token(i)),
                     counted(labels.get_count(i), data.row_name));
  }
  infer_separator(labels, config, reporter != nullptr, data, format);

  TokenCounter names;
  for (NodeId i = 0; i < labels.size(); ++i) {
    if (parse_number(labels.get_token(i))) continue;
    for (const std::string_view name : format.split_label(labels.get_token(i)))
      names.add(canonicalize_token(name, true), labels.get_count(i));
  }
  format.case_sensitive = data.labels.is_declared_text ||
                          (config.label_type.given() && *config.label_type != LabelType::kNumber) ||
                          infer_case_sensitivity(names);
  return format;
}

std::vector<std::string_view> LabelFormat::split_label(std::string_view label) const {
  std::vector<std::string_view> names;
  for (const std::string_view chunk : split(label, ';')) {
    for (std::string_view name : separator.empty() ? std::vector{chunk} : split(chunk, separator[0])) {
      if (is_bracketed) {
        constexpr std::string_view kPunctuation = "[]{}'\" ";
        name.remove_prefix(std::min(name.find_first_not_of(kPunctuation), name.size()));
        name = name.substr(0, name.find_last_not_of(kPunctuation) + 1);
      }
      if (!name.empty()) names.push_back(name);
    }
  }
  return names;
}

std::string LabelFormat::get_class_key(std::string_view name) const {
  return canonicalize_token(name, case_sensitive);
}

CleanedLabels::CleanedLabels(const Dataset& data, const ReadConfig& config, LabelFormat format)
    : data_(data), format_(std::move(format)) {
  format_.placeholders.emplace_back(without_zero_fraction(*config.unknown));
  if (config.positive.given()) positive_ = without_zero_fraction(*config.positive);
  for (NodeId v = 0; v < data.labels.of_node.size(); ++v) {
    const std::string_view label = without_zero_fraction(data.labels[v]);
    if (std::ranges::contains(format_.placeholders, label) || is_test_node(data, v) || is_gap(label))
      continue;
    among_numbers_ = looks_numeric(label);
    if (!among_numbers_) break;
  }
}

std::string_view CleanedLabels::operator[](NodeId v) const {
  const std::string_view label = without_zero_fraction(data_.labels[v]);
  // "NA" and "None" can be classes, unless the other labels are numbers.
  if ((among_numbers_ ? is_gap(label) : is_surely_gap(label)) ||
      std::ranges::contains(format_.placeholders, label))
    return {};
  if (!positive_) return format_.keeps_zero_fraction ? data_.labels[v] : label;
  const auto is_positive = [&](std::string_view name) {
    return format_.get_class_key(name) == format_.get_class_key(*positive_);
  };
  return std::ranges::any_of(format_.split_label(label), is_positive) ? *positive_ : std::string_view();
}

std::vector<NodeId> CleanedLabels::labelled() const {
  std::vector<NodeId> nodes = sequence(data_.node_count());
  std::erase_if(nodes, [&](NodeId v) { return (*this)[v].empty(); });
  return nodes;
}

std::vector<std::string> CleanedLabels::of(std::span<const NodeId> nodes) const {
  std::vector<std::string> labels;
  labels.reserve(nodes.size());
  for (const NodeId v : nodes) labels.emplace_back((*this)[v]);
  return labels;
}

}  // namespace hiergraph
