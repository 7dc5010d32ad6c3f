#pragma once

#include <span>
#include <vector>

#include "models/levels/lazy_levels.h"
#include "models/levels/pieces.h"

namespace hiergraph {

// What all batches of a graph share: where its super nodes lie among its pieces. Its arguments must outlive
// it.
struct CoarseLevels {
  CoarseLevels(const LazyLevels& levels, const Pieces& pieces);

  const LazyLevels& levels;
  const Pieces& pieces;
  // The piece that holds all of a super node's rows. One that spans pieces is wide, and is at home in one
  // more.
  std::vector<NodeId> home{};
  SparseMatrix residents{};        // homes x super nodes
  std::vector<NodeId> position{};  // of each super node in its home
  SparseMatrix entering{};         // pieces x wide super nodes: how much of the piece's mean enters there
  std::vector<double> masses{};    // of each piece: the nodes' share in its super nodes' means
  SparseMatrix edge_summaries{};   // of each piece: the mean over a sample of its rows
};

// A few pieces of a graph, with one stand-in node for each of the others.
//
// The rows are those of the batch's pieces, then the stand-ins. The super nodes are those within the pieces,
// then all the wide ones, then a stand-in for each piece. An edge that leaves the batch keeps its weight and
// ends at a stand-in, which hears only itself. The wide super nodes pool the stand-ins, so they still carry
// the whole graph.
class BatchLevels : public LevelOperators {
 public:
  // `pieces` are ascending.
  BatchLevels(const CoarseLevels& coarse, std::span<const NodeId> pieces);

  const BatchRows& batch() const { return batch_; }

 private:
  BatchLevels(const CoarseLevels& coarse, std::span<const NodeId> pieces, BatchRows batch);

  NodeId place_of_super(NodeId s) const;
  void add_hierarchy(std::span<const NodeId> pieces);
  nn::Operator among_nodes(const nn::Operator& whole, float own_weight) const;
  Within make_within(Aggregation kind) const override;

  const CoarseLevels& coarse_;
  BatchRows batch_;
  std::vector<NodeId> supers_;             // without the stand-ins
  std::vector<NodeId> first_super_place_;  // of each home; kNone outside the batch
  std::vector<bool> is_ancestor_;          // for each of `supers_`
};

}  // namespace hiergraph
