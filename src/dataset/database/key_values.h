#pragma once

#include <span>
#include <vector>

#include "core/interner.h"
#include "table/table.h"

// The values of a key, and how those of one key match another's.
namespace hiergraph {

// The referenced row of a foreign key whose value matches no row. kNone is that of a missing value.
inline constexpr NodeId kDangling = -2;

struct KeyValues {
  // The distinct values. "7.0" is "7", and the parts of a composite key are joined by '|'.
  Interner values;
  std::vector<NodeId> codes;  // each row's index in `values`, or kNone for a missing value
  // The first row with a number whose writer may have dropped digits, or kNone.
  NodeId rounded_row = kNone;

  // `columns` must not be empty.
  explicit KeyValues(std::span<const Column* const> columns);

  // Returns whether every row has a value of its own.
  bool is_unique() const { return values.size() == std::ssize(codes); }
};

// Returns the row of `parent` that each row of `child` references, kNone or kDangling. The values of `parent`
// must not repeat.
std::vector<NodeId> match_keys(const KeyValues& child, const KeyValues& parent);

// The evidence in the values that `child` references `parent`.
struct KeyOverlap {
  Index filled_count = 0;    // of the child's rows
  double match_rate = 0;     // of those rows
  Index distinct_count = 0;  // of the matched values
  // Whether the parent's values are nearly consecutive integers, which contain any small number by chance.
  bool is_dense = false;
  // For dense values: the fraction of them between the smallest and the largest matched one.
  double coverage = 1;

  KeyOverlap(const KeyValues& child, const KeyValues& parent);

  // Returns whether the matched values could be a random sample of the parent's.
  bool spans_parent() const;
};

}  // namespace hiergraph
