#pragma once

#include "preprocessing/targets.h"

namespace hiergraph {

struct TreeProblemSize {
  Index node_count = 0, edge_count = 0;
  Index feature_count = 0;
  Index label_column_count = 0;
  Index labelled_count = 0;
  Index output_row_count = 0;  // validation nodes included
  TargetKind kind = TargetKind::kClass;
  bool propagates_labels = true;
  Index record_count = 0;  // 0 without relations and edge features
  Index edge_feature_count = 0;
};

struct TreeCost {
  double bytes = 0;        // at the peak, beside the input
  double cpu_seconds = 0;  // within a factor of about 3 on a current core
};

}  // namespace hiergraph
