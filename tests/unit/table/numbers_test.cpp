#include "table/numbers.h"

#include "support/support.h"

namespace hiergraph::test {
namespace {

std::vector<double> parse_cells(const std::vector<std::string>& cells, char delimiter) {
  return NumberColumn(Cells(make_strings(cells)), delimiter, "t").values;
}

TEST(NumberColumn, ReadsOneSpellingForTheWholeColumn) {
  using testing::ElementsAre;
  EXPECT_THAT(parse_cells({"1,5", "1.234,5", "2"}, ';'), ElementsAre(1.5, 1234.5, 2));
  EXPECT_THAT(parse_cells({"1,234", "2"}, ';'), ElementsAre(1.234, 2));
  EXPECT_THAT(parse_cells({"1,234", "2"}, ','), ElementsAre(1234, 2));
  EXPECT_THAT(parse_cells({"0,125", "1,234"}, '\t'), ElementsAre(0.125, 1.234));
  EXPECT_THAT(parse_cells({"$1,200.50", "(3)", "50%", "+1e2", "1 000"}, ','),
              ElementsAre(1200.5, -3, 0.5, 100, 1000));
  EXPECT_THAT(parse_cells({"", "n/a", "NaN"}, ','), testing::Each(testing::IsNan()));
  EXPECT_THAT([] { parse_cells({"1,234"}, '\t'); }, refuses_with("decimal comma"));
}

}  // namespace
}  // namespace hiergraph::test
