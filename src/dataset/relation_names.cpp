#include "dataset/relation_names.h"

#include <ranges>

#include <fmt/ranges.h>

#include "core/error.h"

namespace hiergraph {

std::string format_relation_names(const Dataset& data) {
  constexpr Index kMaxListed = 50;
  std::vector<std::string> names;
  for (const Relation& relation : data.relations | std::views::take(kMaxListed))
    names.push_back(quote(relation.name));
  if (const Index rest = std::ssize(data.relations) - kMaxListed; rest > 0)
    names.push_back(fmt::format("and {} more", with_commas(rest)));
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace hiergraph
