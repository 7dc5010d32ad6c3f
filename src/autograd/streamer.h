#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "autograd/row_share.h"
#include "autograd/tape.h"

namespace hiergraph::nn {

// A few rows of a streamed pass, on a tape of their own.
class Block {
 public:
  // These rows of a streamed matrix, or the whole of any other.
  Var operator()(Var x);

  Tape tape;
  std::span<const NodeId> rows;
  // For the op that is being recorded: these rows of its operator, and just the sources that they read.
  Operator matrix{};
  Var sources{};

 private:
  friend class Streamer;
  Block(Streamer& streamer, std::span<const NodeId> rows);

  Streamer& streamer_;
  std::map<int, Var> vars_;
};

// An op whose row v depends on row v of its `aligned` inputs, and on the `sources` in row v of `matrix`.
struct RowOp {
  Index rows = 0, columns = 0;
  std::vector<Var> aligned{};
  Operator matrix{};
  Var sources{};
  std::function<Var(Block&)> record{};
};

// Runs a forward pass layer by layer, a block of rows at a time, with the result of a whole tape.
//
// A model records on `tape()` as on any other. Ops on small matrices run at once. Those that depend on an
// `input` or a lazy operator are streamed: they wait until a result is asked for. Then only what a sparse
// product reads is kept for all rows, shared out among the ranks, and only until its last use.
class Streamer {
 public:
  // Stages that read only inputs take their rows in `reading_order`, if it has as many. All ranks must record
  // the same.
  Streamer(std::unique_ptr<kernels::Device> device, Ranks& ranks, Index block_rows,
           std::span<const NodeId> reading_order = {});

  Tape& tape() { return tape_; }

  // `read` is asked for rows that this rank owns.
  Var input(Index rows, Index columns, std::function<Matrix(std::span<const NodeId>)> read);

  // These rows of x, on every rank. No row may be named twice.
  Matrix evaluate(Var x, std::span<const NodeId> rows);

  // Calls `consume(rows, values of each of xs)` on blocks of this rank's rows among `rows`. Every rank makes
  // as many calls, so a block may be empty.
  using Consumer = std::function<void(std::span<const NodeId>, std::span<const Matrix>)>;
  void run(std::span<const Var> xs, std::span<const NodeId> rows, const Consumer& consume);

  // What ops need.
  bool streams(Var x) const { return ops_.contains(x.id); }
  Var add(RowOp op);
  // An op on each row of x that keeps its shape.
  Var map(Var x, std::function<Var(Block&)> record) {
    return add({x.rows, x.columns, {x}, {}, {}, std::move(record)});
  }
  Ranks& ranks() { return ranks_; }

 private:
  friend class Block;
  struct Stage;

  std::vector<Stage> schedule(std::span<const Var> xs) const;
  std::vector<std::vector<NodeId>> blocks_of(const Stage& stage, std::span<const NodeId> rows) const;
  std::vector<Matrix> run_block(const Stage& stage, std::span<const NodeId> rows);
  void gather_sources(const RowOp& op, Block& block);

  Tape tape_;
  Workspace workspace_;
  Ranks& ranks_;
  Index block_rows_;
  std::span<const NodeId> reading_order_;
  std::map<int, RowOp> ops_;
  std::map<int, RowShare> kept_;
  std::vector<NodeId> position_of_source_;  // all kNone between uses
};

// These two serve any tape: one that is not a streamer's reads all the rows at once, and runs only once.
Var input(Tape& tape, Index rows, Index columns, std::function<Matrix(std::span<const NodeId>)> read);
Matrix evaluate(Tape& tape, Var x, std::span<const NodeId> rows);

// Null unless an op with these operands must be streamed.
Streamer* streamer_of(Tape& tape, std::initializer_list<Var> inputs, const Operator& matrix = {});

}  // namespace hiergraph::nn
