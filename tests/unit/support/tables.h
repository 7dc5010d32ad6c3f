#pragma once

#include <ranges>

#include "support/support.h"
#include "table/table.h"

namespace hiergraph::test {

// Returns a table of comma-separated `lines`, of which the first is the header.
inline Table make_table(const std::string& name, const std::vector<std::string_view>& lines) {
  Table table{.name = name, .line_jumps = {{0, 2}}};
  for (const std::string_view column : split(lines[0], ',')) table.columns.push_back({std::string(column)});
  for (const std::string_view line : std::span(lines).subspan(1)) {
    auto column = table.columns.begin();
    for (const auto cell : std::views::split(line, ',')) (column++)->cells.push_back(std::string_view(cell));
  }
  return table;
}

template <class Texts>
std::vector<std::string> list_texts(const Texts& texts) {
  std::vector<std::string> list;
  list.reserve(texts.size());
  for (const std::string_view text : texts) list.emplace_back(text);
  return list;
}

}  // namespace hiergraph::test
