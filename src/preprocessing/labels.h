#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/config.h"
#include "core/reporter.h"
#include "dataset/dataset.h"

namespace hiergraph {

// How the text of a label column is read. It is inferred in training, and a model stores it.
struct LabelFormat {
  std::vector<std::string> placeholders{};  // labels that mean "unlabelled", such as -1
  std::string separator{};                  // separates several labels, as ';' always does; may be empty
  bool is_bracketed = false;                // lists are written like ['a', 'b']
  bool case_sensitive = true;
  bool keeps_zero_fraction = false;  // "1.0" is a name of its own, and not the integer 1

  // Infers the format from all labels outside a given test split. With a `reporter`, it reports its
  // decisions and throws InputError if they are ambiguous.
  static LabelFormat infer(const Dataset& data, const ReadConfig& config, Reporter* reporter = nullptr);

  // Returns the class names in a cell that may hold several.
  std::vector<std::string_view> split_label(std::string_view label) const;

  // Returns the key under which two spellings of one class are equal.
  std::string get_class_key(std::string_view name) const;
};

// Each node's label, or an empty string if it has none or a placeholder. `data` must outlive this view.
class CleanedLabels {
 public:
  CleanedLabels(const Dataset& data, const ReadConfig& config, LabelFormat format);
  CleanedLabels(const Dataset& data, const ReadConfig& config)
      : CleanedLabels(data, config, LabelFormat::infer(data, config)) {}

  std::string_view operator[](NodeId v) const;
  // Returns the nodes that have a label, ascending.
  std::vector<NodeId> labelled() const;
  std::vector<std::string> of(std::span<const NodeId> nodes) const;

 private:
  const Dataset& data_;
  LabelFormat format_;
  std::optional<std::string> positive_;
  bool among_numbers_ = false;
};

}  // namespace hiergraph
