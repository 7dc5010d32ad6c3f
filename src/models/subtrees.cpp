#include "models/subtrees.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr int kRounds = 5;
constexpr std::size_t kMaxDiscreteValues = 16;
constexpr std::size_t kMaxColours = 200'000;

using Counts = std::vector<std::pair<std::uint64_t, NodeId>>;  // by colour

Counts tally(std::vector<std::uint64_t> colours) {
  std::ranges::sort(colours);
  Counts counts;
  for (const std::uint64_t colour : colours) {
    if (counts.empty() || counts.back().first != colour) counts.emplace_back(colour, 0);
    ++counts.back().second;
  }
  return counts;
}

// For each graph, the colours of all rounds.
std::vector<Counts> colour(const Subtrees& subtrees, const Graph& graph, const FeatureMatrix& features,
                           const SparseMatrix& members) {
  std::vector<std::uint64_t> current(graph.rows());
  std::vector<Counts> counts(members.rows());
  parallel_ranges(members.rows(), 16, [&](Index begin, Index end) {
    for (Index g = begin; g < end; ++g) {
      const std::span<const NodeId> nodes = members.indices_of(g);
      std::vector<std::uint64_t> all;
      for (int round = 0; round <= subtrees.rounds; ++round) {
        for (const NodeId v : nodes) {
          std::uint64_t sum = 0;  // which forgets the order
          if (round > 0) {
            for (const NodeId u : graph.indices_of(v)) sum += scramble(current[u]);
          } else {
            sum = hash_columns(features, v, subtrees.discrete_columns);
          }
          all.push_back(derive_key(current[v], sum));
        }
        for (std::size_t i = 0; i < nodes.size(); ++i) current[nodes[i]] = all[all.size() - nodes.size() + i];
      }
      counts[g] = tally(std::move(all));
    }
  });
  return counts;
}

}  // namespace

std::vector<NodeId> find_discrete_columns(const FeatureMatrix& features) {
  std::vector<std::vector<float>> values(column_count(features));
  for (NodeId v = 0; v < row_count(features); ++v) {
    for_each_nonzero(features, v, [&](NodeId column, float value) {
      if (values[column].size() <= kMaxDiscreteValues && std::ranges::count(values[column], value) == 0)
        values[column].push_back(value);
    });
  }
  std::vector<NodeId> columns = sequence(std::ssize(values));
  std::erase_if(columns, [&](NodeId column) { return values[column].size() > kMaxDiscreteValues; });
  return columns;
}

std::uint64_t hash_columns(const FeatureMatrix& features, NodeId row, std::span<const NodeId> columns) {
  std::uint64_t sum = 0;
  for_each_nonzero(features, row, [&](NodeId column, float value) {
    if (std::ranges::binary_search(columns, column))
      sum += derive_key(column + 1, std::bit_cast<std::uint32_t>(value));
  });
  return sum;
}

Subtrees Subtrees::fit(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& members,
                       std::span<const NodeId> graphs) {
  Subtrees subtrees{find_discrete_columns(features), kRounds};
  const std::vector<Counts> counts = colour(subtrees, graph, features, select_rows(members, graphs));
  std::vector<std::uint64_t> all;
  for (const Counts& own : counts) {
    for (const auto& entry : own) all.push_back(entry.first);
  }
  Counts holders = tally(std::move(all));
  std::erase_if(holders, [](const auto& entry) { return entry.second < 2; });
  std::ranges::stable_sort(holders, std::greater(), &Counts::value_type::second);
  holders.resize(std::min(holders.size(), kMaxColours));
  for (const auto& entry : holders) subtrees.colours.push_back(entry.first);
  std::ranges::sort(subtrees.colours);
  return subtrees;
}

SparseMatrix Subtrees::count(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& members,
                             bool for_amounts) const {
  SparseMatrix result{.columns = std::ssize(colours)};
  const std::vector<Counts> counts = colour(*this, graph, features, members);
  for (NodeId g = 0; g < members.rows(); ++g) {
    const auto total = static_cast<double>(members.row_size(g) * (rounds + 1));
    for (const auto& [own, count] : counts[g]) {
      const auto found = std::ranges::lower_bound(colours, own);
      if (found != colours.end() && *found == own)
        result.add(found - colours.begin(), for_amounts ? count : std::sqrt(count / total));
    }
    result.end_row();
  }
  return result;
}

}  // namespace hiergraph
