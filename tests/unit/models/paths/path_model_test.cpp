#include "models/paths/path_model.h"

#include "core/parallel.h"
#include "support/typed_graphs.h"

namespace hiergraph::test {
namespace {

// Each author writes two papers of its own, and each paper appears in a venue of the author's class. The
// other relations lead from authors to random papers.
TypedGraph make_bibliography(NodeId author_count, NodeId class_count = 3, NodeId relation_count = 4) {
  const NodeId first_venue = 3 * author_count;
  TypedGraph graph(first_venue + 2 * class_count, relation_count);
  Random random(author_count, "bibliography");
  for (NodeId author = 0; author < author_count; ++author) {
    graph.classes.push_back(random.below(class_count));
    for (const NodeId paper : {author_count + author, 2 * author_count + author}) {
      graph.add_edge(author, paper, 0);
      graph.add_edge(paper, first_venue + 2 * graph.classes[author] + random.below(2), 1);
      graph.add_edge(author, author_count + random.below(2 * author_count),
                     2 + random.below(relation_count - 2));
    }
  }
  return graph;
}

PathTrainingResult train_paths(const TypedGraph& graph, bool takes_labels = true,
                               TargetKind kind = TargetKind::kClass) {
  return train_path_model({EdgeGroups(graph.data, graph.encoding), graph.features,
                           graph.get_labels(graph.get_split(0)), kind, takes_labels},
                          graph.get_split(2));
}

Matrix predict_paths(const nn::Weights& weights, const TypedGraph& graph, std::span<const NodeId> labelled,
                     std::span<const NodeId> nodes, bool takes_labels = true) {
  return predict_path_model(weights,
                            {EdgeGroups(graph.data, graph.encoding), graph.features,
                             graph.get_labels(labelled), TargetKind::kClass, takes_labels},
                            nodes);
}

TEST(PathModel, LearnsFromTheEndsOfAPathOfTwoRelations) {
  for (const TargetKind kind : {TargetKind::kClass, TargetKind::kMulti}) {
    for (const NodeId class_count : {2, 3}) {
      const TypedGraph graph = make_bibliography(300, class_count);
      EXPECT_GT(graph.compute_accuracy(train_paths(graph, true, kind).outputs), 0.95);
    }
  }
}

TEST(PathModel, KeepsFewPathsOfHundredsOfRelations) {
  const TypedGraph graph = make_bibliography(600, 3, 300);
  const PathTrainingResult result = train_paths(graph);
  EXPECT_GT(graph.compute_accuracy(result.outputs), 0.95);
  EXPECT_LT(result.weights.at("paths.paths").columns(), 80);
}

TEST(PathModel, LearnsMoreClassesThanItHasOutputs) {
  const TypedGraph graph = make_bibliography(1200, 50, 3);
  EXPECT_GT(graph.compute_accuracy(train_paths(graph).outputs), 0.85);
}

TEST(PathModel, PredictionRepeatsTrainingAtAnyThreadCount) {
  const TypedGraph graph = make_bibliography(300);
  PathTrainingResult result;
  with_threads(1, [&] { result = train_paths(graph); });
  with_threads(3, [&] {
    expect_near(train_paths(graph).outputs, result.outputs, 0);
    expect_near(predict_paths(result.weights, graph, graph.get_split(0), graph.get_split(2)), result.outputs,
                0);
  });
}

TEST(PathModel, NoRowDependsOnItsOwnLabel) {
  TypedGraph graph = make_bibliography(150);
  for (NodeId v = 0; v < 150; ++v) graph.add_edge(v, v, 2);
  const nn::Weights weights = train_paths(graph).weights;
  const std::vector<NodeId> authors = sequence(150);
  const Matrix expected = predict_paths(weights, graph, authors, authors);
  for (NodeId v = 0; v < 6; ++v) {
    TypedGraph changed = graph;
    changed.classes[v] = (graph.classes[v] + 1) % 3;
    const Matrix actual = predict_paths(weights, changed, authors, authors);
    EXPECT_TRUE(std::ranges::equal(actual.row(v), expected.row(v)));
    EXPECT_NE(to_sparse(actual.view()), to_sparse(expected.view()));
  }
}

TEST(PathModel, PredictsOnAnotherGraphThatLacksARelation) {
  const TypedGraph original = make_bibliography(300);
  TypedGraph other = make_bibliography(450, 3, 3);
  other.encoding = original.encoding;
  EXPECT_GT(other.compute_accuracy(
                predict_paths(train_paths(original).weights, other, other.get_split(0), other.get_split(2))),
            0.95);
}

TEST(PathModel, WithoutLabelInputItPredictsFromFeaturesOnAnUnlabelledGraph) {
  const auto make_graph = [](NodeId author_count) {
    TypedGraph graph = make_bibliography(author_count);
    Matrix features(graph.data.node_count(), 3);
    for (NodeId venue = 0; venue < 6; ++venue) features[3 * author_count + venue][venue / 2] = 1;
    graph.features = std::move(features);
    return graph;
  };
  const TypedGraph graph = make_graph(300), other = make_graph(450);
  const PathTrainingResult result = train_paths(graph, false);
  expect_near(predict_paths(result.weights, graph, {}, graph.get_split(2), false), result.outputs, 1e-5);
  EXPECT_GT(other.compute_accuracy(predict_paths(result.weights, other, {}, other.get_split(2), false)),
            0.95);
}

TEST(PathModel, TrainsWithoutEdgesAndPredictsWithoutLabels) {
  TypedGraph edgeless(6, 1);
  edgeless.classes = {0, 1, 0};
  EXPECT_TRUE(all_finite(train_paths(edgeless).outputs.view()));
  const TypedGraph graph = make_bibliography(60);
  EXPECT_TRUE(all_finite(predict_paths(train_paths(graph).weights, graph, {}, graph.get_split(2)).view()));
}

TEST(PathModel, RejectsACorruptListOfPaths) {
  const TypedGraph graph = make_bibliography(60);
  const nn::Weights weights = train_paths(graph).weights;
  for (const Index row : {0, 1}) {
    nn::Weights corrupt = weights;
    corrupt.at("paths.paths")[row][1] = 1000;
    EXPECT_THAT([&] { predict_paths(corrupt, graph, {}, graph.get_split(2)); }, refuses_with("corrupt"));
  }
}

}  // namespace
}  // namespace hiergraph::test
