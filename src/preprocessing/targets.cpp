#include "preprocessing/targets.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/interner.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

constexpr Index kMaxClasses = 10'000;
constexpr Index kFewClasses = 20;

template <class Labels>
NumberColumn as_numbers(const Dataset& data, const Labels& labels, Index count) {
  return {Cells::generate(count, [&](Index i) { return labels[i]; }), data.labels.delimiter,
          data.labels.source};
}

TargetKind infer_kind(const Dataset& data, const std::vector<std::string>& labels,
                      const LabelFormat& format) {
  if (!format.separator.empty() ||
      std::ranges::any_of(labels, [](const std::string& label) { return label.contains(';'); }))
    return TargetKind::kMulti;
  const Index count = std::ssize(labels), distinct = std::ssize(std::set(labels.begin(), labels.end()));
  const bool repeated = 2 * distinct <= count;
  const bool one_each = distinct == count && count > 2 && 2 * count > data.node_count();
  const NumberColumn numbers = as_numbers(data, labels, count);
  if (!numbers.is_mostly_numbers() || (numbers.words > 0 && repeated && distinct <= kFewClasses)) {
    if (one_each || (!repeated && distinct > 5 * kFewClasses)) {
      refuse(
          "{}: there are {} with {}, so the labels look like names; choose the column to predict with "
          "--label, or pass --label-type class",
          data.labels.source, counted(count, fmt::format("labelled {}", data.row_name)),
          counted(distinct, "different label"));
    }
    return TargetKind::kClass;
  }
  double low = INFINITY, high = -INFINITY;
  for (const double value : numbers.values) {
    if (value != std::floor(value)) return TargetKind::kNumber;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const bool codes = low >= -1 && low <= 1 && high - low < 1.1 * static_cast<double>(distinct);
  if (codes && one_each) {
    refuse(
        "{}: each {} has a label of its own, so the labels look like names or row numbers; choose the column "
        "to predict with --label, or pass --label-type number",
        data.labels.source, data.row_name);
  }
  if (distinct <= 2 || (distinct <= kFewClasses && (repeated || codes)) || (codes && repeated))
    return TargetKind::kClass;
  if (distinct > 10 * kFewClasses || (!repeated && distinct > kFewClasses)) return TargetKind::kNumber;
  refuse(
      "{}: the labels are {} from {} to {}, which could be classes or amounts; pass --label-type class or "
      "--label-type number",
      data.labels.source, counted(distinct, "whole number"), low, high);
}

std::vector<std::string_view> get_class_names(std::string_view label, const TargetCoding& coding) {
  if (coding.kind == TargetKind::kMulti) return coding.format.split_label(label);
  return label.empty() ? std::vector<std::string_view>() : std::vector{label};
}

// Among several labels of a graph, "?a" says that it is unknown whether the graph has the label "a".
bool is_missing_label_mark(std::string_view name, const TargetCoding& coding, const Dataset& data) {
  return coding.kind == TargetKind::kMulti && data.row_name == "graph" && name.size() > 1 && name[0] == '?';
}

// Returns the sorted classes, each in its most frequent spelling.
std::vector<std::string> find_classes(const Dataset& data, const CleanedLabels& labels,
                                      std::span<const NodeId> nodes, const TargetCoding& coding,
                                      Reporter& reporter) {
  TokenCounter spellings;
  for (const NodeId v : nodes) {
    for (const std::string_view name : get_class_names(labels[v], coding)) {
      if (!is_missing_label_mark(name, coding, data)) spellings.add(name);
    }
  }
  Interner keys;
  Strings names;
  for (const std::string& name : spellings.find_most_frequent(spellings.size(), 1)) {
    const NodeId index = keys.add(coding.format.get_class_key(name));
    if (index == names.size()) {
      names.push_back(name);
    } else {
      reporter.notice("the labels {} and {} are two spellings of one class", quote(names[index]),
                      quote(name));
    }
  }
  std::vector<std::string> classes;
  for (const NodeId i : sorted_order(names)) {
    if (const std::string& name = classes.emplace_back(names[i]); is_gap(name))
      reporter.notice("the label {0} counts as a class; if it means no label, pass --unknown {0}",
                      quote(name));
  }
  return classes;
}

}  // namespace

TargetCoding TargetCoding::infer(const Dataset& data, std::span<const NodeId> nodes, const ReadConfig& config,
                                 Reporter& reporter) {
  if (data.labels.of_node.empty()) {
    refuse(
        "{} has no labels; add a column 'label' to the {} table, choose one with --label, or pass --labels "
        "FILE",
        data.features.table.name.empty() ? data.name : data.features.table.name, data.row_name);
  }
  TargetCoding coding;
  coding.format = LabelFormat::infer(data, config, &reporter);
  const CleanedLabels cleaned(data, config, coding.format);
  std::vector<std::string> labels;
  for (const NodeId v : nodes) {
    if (const std::string_view label = cleaned[v]; !label.empty()) labels.emplace_back(label);
  }
  if (labels.empty()) {
    refuse("{}: no {} to train on has {}; check the label and split columns", data.labels.source,
           data.row_name, config.positive.given() ? "the label " + quote(*config.positive) : "a label");
  }
  if (config.positive.given()) {
    coding.positives_only = true;
    coding.classes = {"not_" + labels[0], labels[0]};
    return coding;
  }
  const LabelType type = config.label_type.given() ? *config.label_type : data.labels.type;
  coding.kind =
      type == LabelType::kInferred ? infer_kind(data, labels, coding.format) : static_cast<TargetKind>(type);
  coding.fit_classes(data, nodes, config, reporter);
  if (coding.kind != TargetKind::kNumber && coding.columns() < 2) {
    refuse(
        "{}: the only label is {}; label some {}s of another class or, if only positives are known, pass "
        "--positive {}",
        data.labels.source, quote(labels[0]), data.row_name, quote(labels[0]));
  }
  if (coding.columns() > kMaxClasses) {
    refuse("{}: there are {} classes, and the limit is {}; merge the rare ones", data.labels.source,
           with_commas(coding.columns()), with_commas(kMaxClasses));
  }
  if (!config.label_type.given() && (coding.kind != TargetKind::kClass || looks_numeric(coding.classes[0]))) {
    reporter.notice("the labels are read as {}; --label-type changes that", coding.description());
  }
  return coding;
}

void TargetCoding::fit_classes(const Dataset& data, std::span<const NodeId> nodes, const ReadConfig& config,
                               Reporter& reporter) {
  if (kind != TargetKind::kNumber && !positives_only)
    classes = find_classes(data, CleanedLabels(data, config, format), nodes, *this, reporter);
}

void TargetCoding::fit_scale(const Dataset& data, std::span<const NodeId> nodes, const ReadConfig& config,
                             bool use_logarithm) {
  if (kind != TargetKind::kNumber) return;
  std::vector<double> values = select(parse_numbers(data, config), nodes);
  std::ranges::sort(values);
  prediction_range = {};
  if (values.front() >= 0) prediction_range.min = 0;
  if (values.back() <= 0) prediction_range.max = 0;
  log_scale = 0;
  if (use_logarithm) {
    const auto first_positive = std::ranges::upper_bound(values, 0);
    log_scale = first_positive[(values.end() - first_positive) / 10];
    prediction_range.max = values.back();  // the inverse transform would extrapolate exponentially
    for (double& value : values) value = std::asinh(value / log_scale);
  }
  number = Standardizer::fit(values);
}

std::vector<double> TargetCoding::parse_numbers(const Dataset& data, const ReadConfig& config) const {
  NumberColumn numbers = as_numbers(data, CleanedLabels(data, config, format), data.node_count());
  if (const auto v = static_cast<NodeId>(numbers.first_word); numbers.words > 0) {
    refuse(
        "{0}, line {1}: the label {2} is not a number; correct it, or pass --unknown {2} or --label-type "
        "class",
        data.labels.source, data.labels.lines[v], quote(data.labels[v]));
  }
  return std::move(numbers.values);
}

float TargetCoding::encode_number(double value) const {
  return number(log_scale > 0 ? std::asinh(value / log_scale) : value);
}

double TargetCoding::decode_number(float output) const {
  const double value = number.mean + number.deviation * output;
  return log_scale > 0 ? log_scale * std::sinh(value) : value;
}

double TargetCoding::decode_prediction(float output) const {
  return std::clamp(decode_number(output), prediction_range.min, prediction_range.max);
}

Targets TargetCoding::encode(const Dataset& data, const ReadConfig& config) const {
  Targets targets{{.columns = columns()}, {}};
  targets.values.offsets.reserve(data.node_count() + Index{1});
  if (kind == TargetKind::kNumber) {
    for (const double value : parse_numbers(data, config)) {
      targets.known.push_back(!std::isnan(value));
      if (!std::isnan(value)) targets.values.add(0, encode_number(value));
      targets.values.end_row();
    }
    return targets;
  }
  const CleanedLabels labels(data, config, format);
  const TokenIndex index(classes, format.case_sensitive);
  for (NodeId v = 0; v < data.node_count(); ++v) {
    std::map<NodeId, float> own;
    const std::vector<std::string_view> names = get_class_names(labels[v], *this);
    for (const std::string_view name : names) {
      if (const NodeId column = index.find(format.get_class_key(name));
          column != kNone || !is_missing_label_mark(name, *this, data)) {
        own[column] = 1;
      } else if (const NodeId missing = index.find(format.get_class_key(name.substr(1))); missing != kNone) {
        own.emplace(missing, NAN);
      }
    }
    // Only labels outside `classes` are missing, so the graph lacks all classes. An empty row would mean
    // that it is unlabelled.
    if (own.empty() && !names.empty()) own[0] = 0;
    if (positives_only && own.empty()) own[0] = 1;
    targets.known.push_back(!own.empty());
    own.erase(kNone);
    for (const auto [column, value] : own) targets.values.add(column, value);
    targets.values.end_row();
  }
  return targets;
}

std::string TargetCoding::description() const {
  if (kind == TargetKind::kNumber) return "numbers";
  if (positives_only) return fmt::format("known positives ({})", quote(classes[1]));
  return kind == TargetKind::kMulti ? fmt::format("several each, out of {}", classes.size())
                                    : counted(columns(), "class", "classes");
}

}  // namespace hiergraph
