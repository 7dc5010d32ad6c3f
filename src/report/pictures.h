#pragma once

#include <string>
#include <vector>

#include "preprocessing/split.h"
#include "report/report_data.h"

namespace hiergraph {

// What the page draws: the map's nodes and groups, the vectors in the plane, sample graphs and likely edges.
struct Pictures {
  std::string packed;  // JSON, compressed with gzip, in Base64; page/data.js describes it
  Index nodes = 0;     // that it holds
};

// Takes a sample of the nodes where all would make the page heavy. `parts` has one for each row, or none.
Pictures make_pictures(const Predictor& predictor, const ReportData& found, const std::vector<Part>& parts);

}  // namespace hiergraph
