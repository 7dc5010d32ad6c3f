#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/config.h"
#include "core/reporter.h"
#include "dataset/dataset.h"
#include "preprocessing/column_encoding.h"
#include "preprocessing/labels.h"

namespace hiergraph {

// In the order of LabelType.
enum class TargetKind { kClass, kMulti, kNumber };

// As `--label-type` spells it.
inline std::string name_of(TargetKind kind) {
  return kind == TargetKind::kClass ? "class" : kind == TargetKind::kMulti ? "multi" : "number";
}

// The labels of all nodes as a model's outputs should be.
struct Targets {
  // 1 for each label that a node has, or the standardised number. The row of a node is empty if its label
  // is unknown, or is a class that the model lacks.
  SparseMatrix values;
  std::vector<bool> known;
};

// What is predicted. A model stores it.
struct TargetCoding {
  TargetKind kind = TargetKind::kClass;
  std::vector<std::string> classes;  // sorted
  bool positives_only = false;       // class 1 is the known label, and class 0 is every other node
  Standardizer number;
  LabelFormat format{};
  // A number y is learned as asinh(y / log_scale), which is like its logarithm; or as it is if this is 0.
  double log_scale = 0;
  ValueRange prediction_range{};  // to which predicted numbers are clamped

  // From the labels of `nodes` alone. Refuses labels that cannot be learned, or whose kind is ambiguous.
  static TargetCoding infer(const Dataset& data, std::span<const NodeId> nodes, const ReadConfig& config,
                            Reporter& reporter);

  // Sets `classes` to those in the labels of `nodes`, unless the labels are numbers or known positives.
  void fit_classes(const Dataset& data, std::span<const NodeId> nodes, const ReadConfig& config,
                   Reporter& reporter);

  // Fits `number` and `prediction_range` to the labels of `nodes`, after a log transform if `use_logarithm`.
  void fit_scale(const Dataset& data, std::span<const NodeId> nodes, const ReadConfig& config,
                 bool use_logarithm = false);

  // Returns each node's label as a number, or NaN. Throws InputError if a label is other text.
  std::vector<double> parse_numbers(const Dataset& data, const ReadConfig& config) const;

  // These two convert between a number and the model's output.
  float encode_number(double value) const;
  double decode_number(float output) const;
  // Returns the decoded `output`, clamped to `prediction_range`.
  double decode_prediction(float output) const;

  Targets encode(const Dataset& data, const ReadConfig& config) const;

  Index columns() const { return kind == TargetKind::kNumber ? 1 : std::ssize(classes); }
  bool is_binary() const { return kind == TargetKind::kClass && classes.size() == 2; }
  std::string description() const;
};

}  // namespace hiergraph
