#include "table/cells.h"

#include <cmath>

#include "core/parallel.h"
#include "support/tables.h"
#include "table/numbers.h"

namespace hiergraph::test {
namespace {

using testing::ElementsAre;

std::vector<Cells> join_columns(const std::vector<std::vector<std::string>>& columns) {
  std::vector<std::vector<CellsPiece>> pieces;
  for (const std::vector<std::string>& column : columns) {
    std::vector<CellsPiece>& column_pieces = pieces.emplace_back();
    for (const std::string& cell : column) column_pieces.emplace_back().add(cell);
  }
  return CellsPiece::join(std::move(pieces));
}

TEST(Cells, NumbersReadAsTheirShortestText) {
  const Cells cells(std::vector<double>{0.1, 7, -3, NAN, 1e15, 1e22, 2.5e-7});
  EXPECT_THAT(list_texts(cells), ElementsAre("0.1", "7", "-3", "", "1000000000000000", "1e+22", "2.5e-07"));
}

TEST(Cells, NumbersParseLikeTheirTextOnAnyThread) {
  Random random(1, "cells");
  std::vector<double> values(5000);
  for (double& value : values) value = random.normal() * std::pow(10.0, random.below(40) - 20);
  const Cells cells(values);
  std::vector<double> parsed(values.size());
  parallel_for(cells.size(), [&](Index row) { parsed[row] = parse_number(cells[row]).value_or(0); });
  EXPECT_EQ(parsed, values);
  EXPECT_EQ(NumberColumn(cells, ',', "t").values, values);
}

TEST(Cells, SmallIntegersShareADictionary) {
  const std::vector<Cells> columns = join_columns({{"3", "0"}, {"5", "3"}, {"7", "007"}, {"1", "900000"}});
  ASSERT_NE(columns[0].dictionary(), nullptr);
  EXPECT_EQ(columns[0].dictionary(), columns[1].dictionary());
  EXPECT_THAT(columns[1].to_numbers(), ElementsAre(5, 3));
  EXPECT_THAT(list_texts(columns[1]), ElementsAre("5", "3"));
  EXPECT_THAT(list_texts(columns[2]), ElementsAre("7", "007"));
  EXPECT_EQ(columns[3].dictionary(), nullptr);
}

TEST(Cells, SelectedRowsKeepTheirStorage) {
  for (const Cells& cells : {Cells(make_strings({"4", "5", "6"})), Cells(std::vector<double>{4, 5, 6}),
                             join_columns({{"4", "5", "6"}})[0]}) {
    const Cells selected = cells.select_rows(std::vector<NodeId>{2, 0, 2});
    EXPECT_THAT(list_texts(selected), ElementsAre("6", "4", "6"));
    EXPECT_EQ(selected.holds_numbers(), cells.holds_numbers());
  }
}

}  // namespace
}  // namespace hiergraph::test
