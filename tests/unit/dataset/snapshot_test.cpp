#include "dataset/snapshot.h"

#include <cmath>

#include "dataset/schema/assemble.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

using testing::ElementsAre;

// The edge a-b gains weight over time, c appears at time 5, and d has no table row.
Dataset assemble_log(ReadConfig config = {}) {
  const auto make_column = [](const char* name, const std::vector<std::string>& cells) {
    return Column{name, Cells(make_strings(cells))};
  };
  config.time = "time";
  Reporter reporter;
  return assemble(
      {.edges = {"edges.csv",
                 {make_column("source", {"a", "a", "b", "d"}), make_column("target", {"b", "b", "c", "a"}),
                  make_column("weight", {"1", "2", "4", "4"}), make_column("time", {"1", "3", "2", "9"}),
                  make_column("amount", {"5", "6", "7", "8"})}},
       .nodes = Table{"nodes.csv",
                      {make_column("id", {"c", "b", "a"}), make_column("time", {"5", "0", ""}),
                       make_column("x", {"30", "20", "10"})}}},
      config, config, reporter);
}

TEST(Snapshot, HasOnlyTheRowsUpToItsTime) {
  const Dataset data = assemble_log();
  const Snapshot early = take_snapshot(data, 2);
  EXPECT_THAT(early.nodes, ElementsAre(0, 1));
  EXPECT_THAT(early.data->graph.values, ElementsAre(1, 1));
  const Table& table = early.data->features.table;
  ASSERT_EQ(table.rows(), 2);
  EXPECT_EQ(table.columns[0].cells[early.data->features.table_row[0]], "10");
  EXPECT_EQ(table.line(early.data->features.table_row[0]), data.features.table.line(2));

  EXPECT_THAT(take_snapshot(data, 5).data->graph.values, ElementsAre(3, 3, 4, 4));
  EXPECT_EQ(take_snapshot(data, INFINITY).data->graph, data.graph);
}

TEST(Snapshot, HasOnlyTheRecordsUpToItsTime) {
  const Snapshot early = take_snapshot(assemble_log(), 2);
  const EdgeRecords& records = early.data->records;
  EXPECT_THAT(records.sources, ElementsAre(0));
  EXPECT_THAT(records.targets, ElementsAre(1));
  EXPECT_THAT(records.rows->node_times, ElementsAre(1));
  ASSERT_EQ(records.rows->features.table.rows(), 1);
  EXPECT_EQ(records.rows->features.table.columns[0].cells[0], "5");
}

TEST(EdgeTimes, AreWhenTheWeightReachesTheMinimum) {
  ReadConfig config;
  config.min_weight = 3;
  const Dataset data = assemble_log(config);
  EXPECT_EQ(find_edge_times(data)[find_edge(data.graph, 1, 0)], 3);
  EXPECT_EQ(find_edge_times(assemble_log())[0], 1);
}

}  // namespace
}  // namespace hiergraph::test
