#include "io/loading/input.h"

#include <cmath>

#include "support/tables.h"

namespace hiergraph::test {
namespace {

using testing::ElementsAre;

template <class Number>
Cells load_cells(const std::vector<Number>& values) {
  return Input().add("x", std::span<const Number>(values)).content().to_table("frame").columns[0].cells;
}

TEST(Input, KeepsNumbersAsACsvFileWouldGiveThem) {
  EXPECT_THAT(load_cells<float>({0.1F, -0.0F, NAN, 16777216}).to_numbers(),
              ElementsAre(0.1, 0, testing::IsNan(), 16777216));
  EXPECT_THAT(load_cells<std::int64_t>({-5, 1'000'000'000'000}).to_numbers(), ElementsAre(-5, 1e12));
}

TEST(Input, KeepsTheTextOfWhatADoubleWouldChange) {
  EXPECT_THAT(list_texts(load_cells<std::int64_t>({1, 9'007'199'254'740'993})),
              ElementsAre("1", "9007199254740993"));
  EXPECT_THAT(list_texts(load_cells<double>({0.5, INFINITY, NAN})), ElementsAre("0.5", "inf", ""));
}

}  // namespace
}  // namespace hiergraph::test
