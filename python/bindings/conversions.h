#pragma once

#include <nanobind/nanobind.h>

#include "hiergraph/hiergraph.h"

namespace hiergraph::python {

namespace nb = nanobind;

// The ResultTable that Python holds. A job that writes it shares the ownership, since it may outlive the
// call.
struct SharedTable {
  explicit SharedTable(ResultTable table) : value(std::make_shared<const ResultTable>(std::move(table))) {}

  std::shared_ptr<const ResultTable> value;
};

// For each option: its name, group, default, allowed values and help.
nb::list option_table();

// A value may be an Input where the option takes a file. Throws TypeError for an unknown name or a wrong
// type.
Options to_options(const nb::dict& values);

// The options that were given.
nb::dict to_dict(const Options& options);

void bind_input(nb::module_& module);
void bind_result_table(nb::module_& module);

}  // namespace hiergraph::python
