#pragma once

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "core/config.h"
#include "core/types.h"
#include "hiergraph/ranks.h"

namespace hiergraph {

inline Ranks& alone() {
  static Ranks one;
  return one;
}

// The job's ranks, or one that stands alone.
inline Ranks& ranks_of(const ResourceConfig& config) { return config.ranks ? *config.ranks : alone(); }

// Rank r owns the rows from `first_owned_row(rows, r, ranks)` to `first_owned_row(rows, r + 1, ranks)`.
constexpr Index first_owned_row(Index rows, Index rank, Index ranks) { return rows * rank / ranks; }

constexpr Index owner_of(Index row, Index rows, Index ranks) { return ((row + 1) * ranks - 1) / rows; }

template <class T>
std::string to_message(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::vector<T> from_message(const std::string& message) {
  std::vector<T> values(message.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), message.data(), message.size());
  return values;
}

// Each rank's value, on every rank.
template <class T>
std::vector<T> gather(Ranks& ranks, T own) {
  std::vector<T> all;
  for (const std::string& message :
       ranks.exchange(std::vector(ranks.count(), to_message(std::span<const T>(&own, 1)))))
    all.push_back(from_message<T>(message).at(0));
  return all;
}

}  // namespace hiergraph
