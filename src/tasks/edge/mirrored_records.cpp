#include "tasks/edge/mirrored_records.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "dataset/pair_space.h"

namespace hiergraph {

std::vector<NodeId> find_mirror_groups(std::span<const NodeId> sources, std::span<const NodeId> targets,
                                       std::span<const NodeId> labelled,
                                       const std::function<std::uint64_t(NodeId)>& get_label) {
  // Two parties who rate each other mostly agree too, but not this often.
  constexpr double kMinAgreement = 0.995;
  std::vector<std::pair<Pair, std::uint64_t>> rows;
  for (const NodeId e : labelled) {
    if (sources[e] != targets[e]) rows.emplace_back(Pair{sources[e], targets[e]}, get_label(e));
  }
  std::ranges::sort(rows);
  Index reversed_count = 0, mirrored_count = 0;
  for (const auto& [pair, label] : rows) {
    const Pair reverse{pair.target, pair.source};
    const auto found = std::ranges::equal_range(rows, reverse, {}, &std::pair<Pair, std::uint64_t>::first);
    reversed_count += found.empty() ? 0 : 1;
    mirrored_count += std::ranges::binary_search(found, std::pair(reverse, label)) ? 1 : 0;
  }
  if (10 * mirrored_count <= std::ssize(rows) || mirrored_count < kMinAgreement * reversed_count) return {};

  const auto get_pair = [&](NodeId e) {
    return Pair{std::min(sources[e], targets[e]), std::max(sources[e], targets[e])};
  };
  std::vector<NodeId> order = sequence(std::ssize(sources)), groups(sources.size());
  std::ranges::sort(order, {}, get_pair);
  for (std::size_t i = 1; i < order.size(); ++i)
    groups[order[i]] = groups[order[i - 1]] + (get_pair(order[i]) == get_pair(order[i - 1]) ? 0 : 1);
  return groups;
}

Split join_groups(const Split& split, std::span<const NodeId> groups) {
  if (groups.empty()) return split;
  using PartMember = std::vector<NodeId> Split::*;
  std::vector<PartMember> record_parts(groups.size()), group_parts(groups.size());
  for (const PartMember part : std::array{&Split::train, &Split::validation, &Split::test}) {
    for (const NodeId e : split.*part) record_parts[e] = part;
  }
  Split result{.name = split.name, .period_ends = split.period_ends};
  for (NodeId e = 0; e < std::ssize(groups); ++e) {
    if (record_parts[e] == nullptr) continue;
    PartMember& part = group_parts[groups[e]];
    if (part == nullptr) part = record_parts[e];
    (result.*part).push_back(e);
  }
  return result;
}

}  // namespace hiergraph
