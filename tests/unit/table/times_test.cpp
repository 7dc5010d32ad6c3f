#include "table/times.h"

#include "support/support.h"

namespace hiergraph::test {
namespace {

std::vector<double> parse_times(const std::vector<std::string>& cells) {
  const Table table{"t.csv", {{"time", Cells(make_strings(cells))}}};
  return read_times(table, table.columns[0], DateOrder::kInferred);
}

TEST(ReadTimes, HonoursMeridiemsAndTimeZones) {
  EXPECT_THAT(parse_times({"1970-01-01 12:00:00.5 AM", "1970-01-01 12:00 PM", "1970-01-01 1 pm",
                           "1970-01-01 00:00 EST", "1970-01-01 06:00 UTC+5:30",
                           "1970-07-01T00:00[America/New_York]"}),
              testing::ElementsAre(0.5, 12 * 3600, 13 * 3600, 5 * 3600, 1800, (181 * 24 + 4) * 3600));
}

TEST(ReadTimes, RejectsImpossibleTimes) {
  for (const char* cell : {"2024-02-30", "2024-03-01 13:00 AM", "2024-03-01 12:00 GMT+25"})
    EXPECT_THAT([&] { parse_times({"2024-03-01", cell}); }, refuses_with("line 2"));
}

}  // namespace
}  // namespace hiergraph::test
