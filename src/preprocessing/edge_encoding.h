#pragma once

#include <span>
#include <string>
#include <vector>

#include "preprocessing/features.h"

namespace hiergraph {

// Turns the relations and the feature columns of a dataset's edge records into numbers. A model stores it.
struct EdgeEncoding {
  std::vector<std::string> relations;  // sorted; none if the training data had none
  // For each relation, the names of the types of its endpoints. A name is empty if any type is allowed.
  std::vector<std::string> source_types, target_types;
  FeatureEncoding features;

  // Returns an encoding without features.
  static EdgeEncoding list_relations(const Dataset& data);
  // Looks at the values of these `records` only.
  static EdgeEncoding fit(const Dataset& data, std::span<const NodeId> records, Reporter& reporter);

  bool empty() const { return relations.empty() && features.width() == 0; }

  // Returns each record's index in `relations`, or 0 if that is empty. Throws InputError if `data` has no
  // relations, an unknown one, or one whose endpoints have other types.
  std::vector<NodeId> encode_relations(const Dataset& data) const;
  // Returns a row for each record, or no matrix without features. Throws InputError if `data` lacks a column.
  FeatureMatrix encode_features(const Dataset& data) const;
};

}  // namespace hiergraph
