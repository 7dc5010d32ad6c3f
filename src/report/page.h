#pragma once

#include <string>

#include "core/json.h"
#include "tasks/inference/predictor.h"

namespace hiergraph {

struct Page {
  std::string html;
  Json summary;
};

// Throws Json::exception if the model's stored results are damaged.
Page make_page(const Predictor& predictor);

}  // namespace hiergraph
