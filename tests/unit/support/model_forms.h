#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "core/config.h"

namespace hiergraph::test {

// The names of an encoder and of an architecture.
using ModelForm = std::tuple<std::string, std::string>;

inline auto list_model_forms() {
  return testing::Combine(testing::Values("gcn", "sage", "gat", "gin", "gcnii", "diffusion"),
                          testing::Values("paper", "plain", "residual", "multilevel"));
}

inline std::string format_model_form(const testing::TestParamInfo<ModelForm>& info) {
  return std::get<0>(info.param) + "_" + std::get<1>(info.param);
}

// Returns a small network of this form.
inline Config make_config(const ModelForm& form) {
  Options options;
  options.encoder = std::get<0>(form);
  options.architecture = std::get<1>(form);
  options.top_down = *options.architecture == "plain" ? "levels" : "attention";
  options.width = 6;
  options.steps = 3;
  return Config::from_options(options);
}

}  // namespace hiergraph::test
