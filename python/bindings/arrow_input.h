#pragma once

#include <nanobind/nanobind.h>

#include "hiergraph/input.h"

namespace hiergraph::python {

// Adds the methods that import Arrow data and NumPy arrays.
void bind_arrow_input(nanobind::class_<Input>& input_class);

}  // namespace hiergraph::python
