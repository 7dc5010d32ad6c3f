#include "table/tokens.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/unicode.h"
#include "table/numbers.h"

namespace hiergraph {

std::string canonicalize_token(std::string_view cell, bool case_sensitive) {
  std::string token = normalize_unicode(cell);
  replace_all(token, "\u00A0", " ");
  return case_sensitive ? token : lower_case(token);
}

void TokenCounter::add(std::string_view token, Index count) {
  const NodeId index = tokens_.add(token);
  counts_.resize(tokens_.size());
  counts_[index] += count;
  total_count_ += count;
}

std::vector<std::string> TokenCounter::find_most_frequent(std::size_t max_size, Index min_count) const {
  std::vector<NodeId> order = sequence(size());
  std::erase_if(order, [&](NodeId i) { return counts_[i] < min_count; });
  const auto end = order.begin() + static_cast<Index>(std::min(max_size, order.size()));
  std::ranges::partial_sort(order, end, {}, [&](NodeId i) { return std::pair(-counts_[i], get_token(i)); });
  std::vector<std::string> tokens;
  for (auto it = order.begin(); it != end; ++it) tokens.emplace_back(get_token(*it));
  return tokens;
}

TokenIndex::TokenIndex(std::span<const std::string> vocabulary, bool case_sensitive) {
  for (NodeId i = 0; i < std::ssize(vocabulary); ++i) {
    keys_.add(canonicalize_token(vocabulary[i], case_sensitive));
    index_of_key_.resize(keys_.size(), i);
  }
}

bool infer_case_sensitivity(const TokenCounter& spellings) {
  constexpr std::size_t kMaxSymbolLength = 2;
  constexpr Index kMaxCountRatio = 20;  // a spelling that is rarer than this is a typing error
  Interner folded;
  std::vector<NodeId> group_of(spellings.size());
  for (NodeId i = 0; i < spellings.size(); ++i) group_of[i] = folded.add(lower_case(spellings.get_token(i)));
  const SparseMatrix groups = members_of(group_of, folded.size());

  bool has_symbol_variants = false;
  for (NodeId group = 0; group < groups.rows(); ++group) {
    if (groups.row_size(group) < 2) continue;
    Index max_count = 0, frequent_count = 0;
    bool has_mixed_case = false, has_irregular_case = false;
    for (const NodeId i : groups.indices_of(group)) max_count = std::max(max_count, spellings.get_count(i));
    for (const NodeId i : groups.indices_of(group)) {
      if (spellings.get_count(i) * kMaxCountRatio < max_count) continue;
      const std::string_view token = spellings.get_token(i);
      ++frequent_count;
      has_irregular_case |= std::ranges::adjacent_find(token, [](unsigned char a, unsigned char b) {
                              return std::islower(a) != 0 && std::isupper(b) != 0;
                            }) != token.end();
      has_mixed_case |= std::ranges::any_of(token, [](unsigned char c) { return std::islower(c) != 0; }) &&
                        std::ranges::any_of(token, [](unsigned char c) { return std::isupper(c) != 0; });
    }
    if (frequent_count < 2) continue;
    const std::string_view token = folded.strings()[group];
    if (has_irregular_case) return true;
    if (token.size() > kMaxSymbolLength) return false;
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
    has_symbol_variants |= has_mixed_case || std::ranges::count_if(token, is_letter) <= 1;
  }
  return has_symbol_variants;
}

const TokenizedColumn& TokenCache::tokenize(const Column& column) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = columns_.find(column.name); found != columns_.end()) return found->second;
  Interner words;
  SparseMatrix rows;
  std::vector<Index> last_row;  // in which each word occurred
  for (Index row = 0; row < column.cells.size(); ++row) {
    std::string text = canonicalize_token(without_zero_fraction(column.cells[row]), false);
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < 0x80 && (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, ' ');
    for (const std::string_view word : split(text, ' ')) {
      const NodeId index = words.add(word);
      last_row.resize(words.size(), -1);
      if (std::exchange(last_row[index], row) != row) rows.indices.push_back(index);
    }
    rows.end_row();
  }
  rows.indices.shrink_to_fit();
  return columns_[column.name] = {words.take_strings(), std::move(rows)};
}

}  // namespace hiergraph
