#pragma once

#include <vector>

#include "io/files.h"

namespace hiergraph {

// A database of customers, products, orders and support tickets over two years.
struct ExampleShop {
  std::vector<File> tables;
  // For each active customer and month: whether no order follows within 30 days.
  File churn_labels;
};

ExampleShop generate_example_shop();

}  // namespace hiergraph
