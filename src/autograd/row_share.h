#pragma once

#include <span>

#include "core/matrix.h"
#include "core/ranks.h"

namespace hiergraph::nn {

// This rank's rows of a matrix that the ranks hold between them.
class RowShare {
 public:
  RowShare(Ranks& ranks, Index rows, Index columns);

  // These two take rows that this rank owns.
  void write(std::span<const NodeId> rows, ConstView values);
  Matrix read(std::span<const NodeId> rows) const;

  // Gives back the memory of earlier rows, which must not be read again.
  void discard_before(NodeId row);

  // Any rows. All ranks must call it together.
  Matrix fetch(std::span<const NodeId> rows) const;

 private:
  Ranks& ranks_;
  Index rows_, first_, discarded_ = 0;
  Matrix own_;
};

// Sets these rows of `whole` to `values`, on every rank. All ranks must call it together.
void publish(Ranks& ranks, std::span<const NodeId> rows, ConstView values, View whole);

}  // namespace hiergraph::nn
