#include "tasks/link/near_vectors.h"

#include <bit>
#include <ranges>

#include "core/random.h"
#include "tasks/inference/scorer.h"

namespace hiergraph {
namespace {

constexpr Index kLeafSize = 64;

}  // namespace

NearVectors::NearVectors(std::shared_ptr<const Matrix> vectors, std::vector<NodeId> items, std::uint64_t seed,
                         Index max_tree_count)
    : vectors_(std::move(vectors)) {
  // A small graph can afford a closer look.
  trees_.resize(std::ssize(items) <= kLeafSize
                    ? 1
                    : std::min(std::max<Index>(200'000 / vectors_->rows(), 3), max_tree_count));
  parallel_for(std::ssize(trees_), [&](Index t) {
    Tree& tree = trees_[t] = {
        items, std::vector<Cut>(std::bit_ceil<std::size_t>(divide_up(std::ssize(items), kLeafSize)))};
    Random random(derive_key(seed, t), "near vectors");
    std::vector<std::pair<float, NodeId>> placed;
    const auto grow = [&](const auto& self, std::size_t node, std::span<NodeId> own) -> void {
      if (node >= tree.cuts.size()) return;
      Cut& cut = tree.cuts[node];
      cut.from = own[random.below(std::ssize(own))];
      cut.to = own[random.below(std::ssize(own))];
      placed.clear();
      for (const NodeId item : own) placed.emplace_back(position(vectors_->row(item), cut), item);
      const std::size_t half = own.size() / 2;
      std::ranges::nth_element(placed, placed.begin() + static_cast<Index>(half));
      cut.threshold = placed[half].first;
      std::ranges::transform(placed, own.begin(), &std::pair<float, NodeId>::second);
      self(self, 2 * node, own.first(half));
      self(self, 2 * node + 1, own.subspan(half));
    };
    grow(grow, 1, tree.items);
  });
}

float NearVectors::position(std::span<const float> vector, const Cut& cut) const {
  return dot(vector, vectors_->row(cut.to)) - dot(vector, vectors_->row(cut.from));
}

std::vector<NodeId> NearVectors::find(std::span<const float> query, Index count) const {
  std::vector<NodeId> seen;
  for (const Tree& tree : trees_) {
    std::span<const NodeId> own = tree.items;
    for (std::size_t node = 1; node < tree.cuts.size();) {
      const bool upper = position(query, tree.cuts[node]) >= tree.cuts[node].threshold;
      own = upper ? own.subspan(own.size() / 2) : own.first(own.size() / 2);
      node = 2 * node + (upper ? 1 : 0);
    }
    seen.append_range(own);
  }
  for (const NodeId item : seen) prefetch_row(*vectors_, item);
  std::ranges::sort(seen);
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  std::vector<std::pair<float, NodeId>> scored;
  scored.reserve(seen.size());
  for (const NodeId item : seen) scored.emplace_back(dot(query, vectors_->row(item)), item);
  keep_largest(scored, count);
  return {std::from_range, std::views::values(scored)};
}

}  // namespace hiergraph
