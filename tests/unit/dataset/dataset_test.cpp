#include "dataset/dataset.h"

#include "dataset/schema/assemble.h"
#include "dataset/snapshot.h"
#include "support/tables.h"

namespace hiergraph::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

Dataset assemble_tables(const std::vector<std::string_view>& edges, const ReadConfig& config = {},
                        const std::vector<std::string_view>& nodes = {}) {
  RawData raw{.edges = make_table("edges.csv", edges)};
  if (!nodes.empty()) raw.nodes = make_table("nodes.csv", nodes);
  Reporter reporter;
  return assemble(std::move(raw), config, config, reporter);
}

TEST(Dataset, AGraphWithoutTypesHasOneNodeSet) {
  const Dataset data = assemble_tables({"source,target", "10,9", "9,2", "2,9"});
  EXPECT_THAT(list_texts(data.ids), ElementsAre("2", "9", "10"));
  EXPECT_EQ(data.make_keys(), data.ids);
  ASSERT_EQ(data.node_sets.size(), 1U);
  EXPECT_THAT(data.node_sets[0].nodes, ElementsAre(0, 1, 2));
  EXPECT_FALSE(data.edges().is_bipartite());
  EXPECT_EQ(data.edge_count(), 2);
  EXPECT_EQ(data.edges().merge_counts.repeats, 1);
}

TEST(Dataset, ABipartiteGraphHasTwoNodeTypes) {
  const Dataset data = assemble_tables({"source,target", "a,b", "c,b"});
  const NodeSet &sources = data.node_sets[data.edges().source_type],
                &targets = data.node_sets[data.edges().target_type];
  EXPECT_EQ(sources.name, "source");
  EXPECT_THAT(sources.nodes, ElementsAre(0, 2));
  EXPECT_THAT(targets.nodes, ElementsAre(1));
  EXPECT_EQ(data.make_keys(), data.ids);
}

TEST(Dataset, KeysDistinguishEqualIdsOfTwoTypes) {
  ReadConfig config;
  config.sides = 2;
  const Dataset data = assemble_tables({"source,target", "1,1", "2,1"}, config);
  EXPECT_THAT(list_texts(data.ids), ElementsAre("1", "1", "2"));
  EXPECT_THAT(list_texts(data.make_keys()), ElementsAre("1", "1\0"s, "2"));
  EXPECT_EQ(data.get_node_set(1).name, "target");
}

TEST(Dataset, KeysDistinguishEqualIdsOfTwoGraphs) {
  const Dataset data = assemble_tables({"source,target,graph", "1,2,g", "2,1,h"});
  EXPECT_THAT(list_texts(data.ids), ElementsAre("1", "1", "2", "2"));
  EXPECT_THAT(list_texts(data.make_keys()), ElementsAre("1\0g"s, "1\0h"s, "2\0g"s, "2\0h"s));
  EXPECT_THAT(data.graphs.group_of, ElementsAre(0, 1, 0, 1));
}

TEST(Dataset, ADirectedEdgeSetKeepsItsArcsAndDegrees) {
  ReadConfig config;
  config.directed = true;
  const Dataset data = assemble_tables({"source,target,weight", "a,b,2", "b,a,3", "b,c,4"}, config);
  EXPECT_EQ(data.edge_count(), 3);
  EXPECT_THAT(data.get_adjacency().values, ElementsAre(2, 3, 4));
  EXPECT_THAT(data.graph.values, ElementsAre(3, 3, 4, 4));
  EXPECT_THAT(std::span(data.edges().degrees[1], 4), ElementsAre(2, 1, 7, 2));
}

TEST(Dataset, JoinsTheNodeTableByIdAndRecordsEachRole) {
  const Dataset data =
      assemble_tables({"source,target,note", "a,b,x", "b,c,y"}, {}, {"id,label,age", "c,p,30", "a,q,10"});
  EXPECT_THAT(data.features.table_row, ElementsAre(1, kNone, 0));
  EXPECT_THAT(data.features.table.get_column_names(), ElementsAre("age"));
  EXPECT_THAT(list_texts(data.labels.of_node), ElementsAre("q", "", "p"));
  EXPECT_THAT(data.output_order, ElementsAre(2, 0, 1));
  std::vector<std::string> roles;
  roles.reserve(data.columns.size());
  for (const ColumnUse& use : data.columns) roles.push_back(get_role_name(use.role));
  EXPECT_THAT(roles, ElementsAre("source", "target", "feature", "id", "label", "feature"));
  EXPECT_EQ(get_role_name(ColumnRole::kUnusedTime), "unused time");
}

TEST(Snapshot, KeepsTheNodeTypes) {
  ReadConfig config;
  config.sides = 2;
  config.time = "time";
  const Dataset data = assemble_tables({"source,target,time", "1,1,5", "2,1,6"}, config);
  const Snapshot snapshot = take_snapshot(data, {1, 2}, 9);
  EXPECT_THAT(list_texts(snapshot.data->make_keys()), ElementsAre("1\0"s, "2"));
  EXPECT_THAT(snapshot.data->node_sets[snapshot.data->edges().target_type].nodes, ElementsAre(0));
  EXPECT_EQ(snapshot.data->edge_count(), 1);
}

}  // namespace
}  // namespace hiergraph::test
