#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/config.h"
#include "core/reporter.h"
#include "dataset/pair_space.h"
#include "dataset/snapshot.h"

namespace hiergraph {

// References to the edges that a link model sees.
struct EdgeView {
  const Graph& graph;                            // passes messages
  const Graph& targets;                          // its edges of the predicted relation, or `graph` itself
  const SparseMatrix* arcs = nullptr;            // null if those of the dataset apply
  const std::vector<NodeId>* records = nullptr;  // null for all of the dataset's edge records
};

// The edges that remain when some target edges are held out.
struct VisibleEdges {
  MergedEdges targets;
  std::optional<MergedEdges> all{};  // with `--relation`: those and the edges of the other relations
  std::vector<NodeId> records{};

  EdgeView get_view() const;
};

// The edges that `train links` predicts: all of a dataset's, or those of `--relation`.
class LinkTargets {
 public:
  // `data` must outlive the object. Throws InputError if it has no edge of the relation.
  LinkTargets(const Dataset& data, const ReadConfig& config, Reporter& reporter);

  const Dataset& get_full_data() const { return data_; }
  // Returns a dataset with the same nodes and only the target edges. It may lack features and records.
  const Dataset& get_data() const { return selected_ ? *selected_ : data_; }
  // Returns an index into `Dataset::relations`, or kNone without `--relation`.
  NodeId get_relation() const { return relation_; }

  EdgeView get_full_view() const { return {data_.graph, get_data().graph}; }
  // Returns `targets`, which is a subset of the target edges, with all else that is known before `end_time`.
  VisibleEdges find_visible_edges(MergedEdges targets, double end_time) const;

  // Returns the endpoints of the other relations' edges up to `end_time`, with repeats.
  std::vector<NodeId> find_context_nodes(double end_time) const;

  // Returns the target edges that have a row in `part` of the edge table's split column, ordered and sorted.
  std::vector<Pair> find_split_edges(const PairSpace& space, Part part) const;

 private:
  void find_duplicate_relations(Reporter& reporter);

  const Dataset& data_;
  NodeId relation_ = kNone;
  std::unique_ptr<Dataset> selected_;
  std::vector<bool> is_held_out_;  // for each relation: whether its records are hidden with a target edge
};

}  // namespace hiergraph
