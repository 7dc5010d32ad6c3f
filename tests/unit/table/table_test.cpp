#include "table/table.h"

#include "support/tables.h"
#include "table/column_index.h"

namespace hiergraph::test {
namespace {

TEST(Table, SelectedRowsKeepTheirLines) {
  Table table{"t.csv", {{"id"}, {"x"}}};
  table.add_row(2, {"a", "1"});
  table.add_row(3, {"b", "2"});
  table.add_row(9, {"c", "3"});
  const Table selected = table.select_rows(std::vector<NodeId>{2, 0});
  EXPECT_THAT(list_texts(selected.columns[0].cells), testing::ElementsAre("c", "a"));
  EXPECT_EQ(selected.where(0, selected.columns[1]), "t.csv, line 9, column 'x'");
  EXPECT_EQ(selected.line(1), 2);
}

TEST(Table, FindsAColumnByNameThenNumberThenCanonicalName) {
  const Table table = make_table("t.csv", {"Node_ID,1,age:int"});
  const ColumnIndex index(table);
  for (const auto& [reference, expected] : {std::pair("1", 1), {"3", 2}, {"nodeid", 0}, {"Age", 2}}) {
    EXPECT_EQ(table.find(reference), &table.columns[expected]);
    EXPECT_EQ(index.find(reference), &table.columns[expected]);
  }
  EXPECT_THAT([&] { table.require("4", "--label"); }, refuses_with("--label names the column '4'"));
}

TEST(Table, PromotesItsFirstRow) {
  Table table = make_table("t.csv", {"1,2", "from,to", "a,b"});
  table.promote_first_row_to_header();
  EXPECT_THAT(table.get_column_names(), testing::ElementsAre("from", "to"));
  EXPECT_EQ(table.rows(), 1);
  EXPECT_EQ(table.line(0), 3);
}

}  // namespace
}  // namespace hiergraph::test
