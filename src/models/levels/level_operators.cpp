#include "models/levels/level_operators.h"

#include <algorithm>

namespace hiergraph {

const MultilevelOperators& LevelOperators::get_multilevel_operators() const {
  std::call_once(multilevel_built_, [&] {
    const Index super_count = std::ssize(super_node_infos_);
    for (int index = 0; index < MultilevelOperators::kLevelCount; ++index) {
      std::vector<NodeId> members = sequence(super_count);
      std::erase_if(members, [&](NodeId s) {
        return std::min(super_node_infos_[s].level, MultilevelOperators::kLevelCount - 1) != index;
      });
      const auto select_neighbors = [members,
                                     all = within(Aggregation::kMean).supers](std::span<const NodeId> rows) {
        return all->select(select(members, rows));
      };
      multilevel_.levels.at(index) = {
          select(super_node_infos_, members), nn::make_operator(selection(members, super_count)),
          nn::lazy_operator(std::ssize(members), super_count, select_neighbors),
          nn::make_operator(selection(positions_in(members, super_count), std::ssize(members)))};
    }
    multilevel_.ancestor_mean =
        nn::lazy_operator(node_count_, super_count, [all = ancestors_](std::span<const NodeId> rows) {
          SparseMatrix matrix = all->select(rows);
          for (NodeId row = 0; row < matrix.rows(); ++row)
            std::ranges::fill(matrix.values_of(row), 1 / static_cast<float>(matrix.row_size(row)));
          return matrix;
        });
  });
  return multilevel_;
}

}  // namespace hiergraph
