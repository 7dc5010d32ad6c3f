#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/interner.h"
#include "core/sparse.h"
#include "table/table.h"

// Categories and words: their canonical spelling, their counts, and the tokenization of text columns.
namespace hiergraph {

// Returns the spelling under which `cell` is compared with other categories, words or labels.
std::string canonicalize_token(std::string_view cell, bool case_sensitive);

// Counts the occurrences of each distinct token.
class TokenCounter {
 public:
  void add(std::string_view token, Index count = 1);

  NodeId size() const { return tokens_.size(); }
  const Strings& get_tokens() const { return tokens_.strings(); }
  std::string_view get_token(NodeId index) const { return tokens_.strings()[index]; }
  Index get_count(NodeId index) const { return counts_[index]; }
  Index get_total_count() const { return total_count_; }

  // Returns up to `max_size` tokens that occur at least `min_count` times, by descending count and then by
  // their bytes.
  std::vector<std::string> find_most_frequent(std::size_t max_size, Index min_count) const;

 private:
  Interner tokens_;
  std::vector<Index> counts_;
  Index total_count_ = 0;
};

// Finds tokens in a stored vocabulary, whose entries may be in any Unicode normalization form.
class TokenIndex {
 public:
  explicit TokenIndex(std::span<const std::string> vocabulary, bool case_sensitive = true);

  // Returns the index of the canonical `token` in the vocabulary, or kNone.
  NodeId find(std::string_view token) const {
    const NodeId key = keys_.find(token);
    return key == kNone ? kNone : index_of_key_[key];
  }

 private:
  Interner keys_;
  std::vector<NodeId> index_of_key_;
};

// Returns whether letter case distinguishes the values in `spellings`. It does if it varies only among short
// symbols, as in C and c or Co and CO, or within a word, as in RrYy and rryy. It does not in FR and fr, or in
// Oslo and oslo.
bool infer_case_sensitivity(const TokenCounter& spellings);

struct TokenizedColumn {
  Strings words;
  SparseMatrix rows;  // the distinct word indices of each cell; `values` is empty
};

// Tokenizes each column of one table at most once. It is thread-safe.
class TokenCache {
 public:
  // A word is a run of letters and digits, in lower case.
  const TokenizedColumn& tokenize(const Column& column);

 private:
  std::mutex mutex_;
  std::map<std::string, TokenizedColumn> columns_;
};

}  // namespace hiergraph
