#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "autograd/memory_plan.h"
#include "autograd/operator.h"
#include "autograd/workspace.h"
#include "core/matrix.h"

namespace hiergraph::nn {

// A matrix on a tape. The default one stands for an absent operand.
struct Var {
  int id = -1;
  Index rows = 0;
  Index columns = 0;

  explicit operator bool() const { return id >= 0; }
};

class Tape;

// A matrix that a model reads: one in memory, or a streamer's input.
struct Source {
  std::shared_ptr<const Matrix> matrix{};
  Var streamed{};

  explicit operator bool() const { return matrix || streamed; }
  Var on(Tape& tape) const;
};

// Where a backward step puts a gradient.
struct Sink {
  Var var;
  bool accumulate = false;

  explicit operator bool() const { return static_cast<bool>(var); }
};

class Streamer;

// Turns Vars into views. A step is described through it twice: when it is recorded, which tells the tape
// what it touches, and when memory has been planned, which gives the kernel that is replayed.
class Operands {
 public:
  ConstView read(Var x);
  View write(Var x);
  kernels::Sink write(const Sink& sink) { return {write(sink.var), sink.accumulate}; }
  std::uint32_t* step_counter();

  // Of an array that never changes while `owner` lives.
  template <class T>
  const T* read(const std::vector<T>& array, const std::shared_ptr<const void>& owner) {
    return static_cast<const T*>(locate(array.data(), array.size() * sizeof(T), owner));
  }
  kernels::SparseView read(const Operator& sparse);
  kernels::Blocks read(const Blocks& blocks);

 private:
  friend class Tape;
  Operands(Tape& tape, bool planned) : tape_(tape), planned_(planned) {}

  const void* locate(const void* data, std::size_t bytes, const std::shared_ptr<const void>& owner);

  Tape& tape_;
  bool planned_;
  std::vector<int> reads_, writes_;
  bool varies_ = false;
};

// A run of steps, to be replayed.
struct Section {
  Index begin = 0, end = 0;

  bool operator==(const Section&) const = default;
};

// A static list of kernel launches, forward and backward. Record, `plan` once, then `run` sections.
// Planned matrices hold their values from one section to a later one, but not around to an earlier one.
class Tape {
 public:
  using Description = std::function<kernels::Kernel(Operands&)>;

  explicit Tape(std::unique_ptr<kernels::Device> device = std::make_unique<kernels::HostDevice>())
      : own_workspace_(std::in_place, std::move(device)), workspace_(*own_workspace_) {}
  explicit Tape(Workspace& shared) : workspace_(shared) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  // Never changes: steps that read nothing else run only once.
  Var constant(ConstView matrix);
  // These two are let go after `plan`, unless a step that is replayed reads them.
  Var constant(Matrix&& matrix) { return constant(std::make_shared<const Matrix>(std::move(matrix))); }
  Var constant(std::shared_ptr<const Matrix> matrix);
  // The caller's memory, which may be read or changed between runs.
  Var external(Matrix& matrix);
  // The caller's memory, which on a device stays there: see Workspace::resident.
  Var resident(Matrix& matrix);
  // A resident matrix whose gradient is wanted.
  Var parameter(Matrix& matrix);
  // Shares planned memory with others that are not in use at the same time.
  Var temporary(Index rows, Index columns);
  Var temporary_like(Var x) { return temporary(x.rows, x.columns); }

  bool is_constant(Var x) const { return slots_[x.id].constant; }
  bool needs_gradient(Var x) const { return x && slots_[x.id].needs_gradient; }

  void record(Description description);

  // `rule(gradient of output)` records the backward steps. It may overwrite that gradient.
  void on_backward(Var output, std::initializer_list<Var> inputs, std::function<void(Var)> rule);
  // Absent if x needs no gradient.
  Sink sink(Var x);
  // Gives x a share of its gradient that the caller no longer needs.
  void pass_gradient(Var x, Var gradient, float scale = 1);
  // Records the backward steps of everything that has been given a gradient.
  void backward();
  Var gradient(Var x) const { return slots_[x.id].gradient; }

  // The steps recorded since the last call.
  Section end_section();

  void plan();
  // One after another, as one launch.
  void run(std::initializer_list<Section> sections);
  void run(Section section) { run({section}); }
  // For a tape that is run only once.
  void plan_and_run();

  Workspace& workspace() { return workspace_; }

  // Null unless the tape is a streamer's, whose steps run as they are recorded.
  Streamer* streamer() const { return streamer_; }
  // Of a constant, or of a result on a streamer's tape.
  ConstView value(Var x) const { return slots_[x.id].view; }

 private:
  friend class Operands;
  friend class Streamer;

  struct Slot {
    View view;
    View external{};  // the host's side
    bool planned = false;
    bool written = false;
    bool constant = false;
    bool needs_gradient = false;
    Var gradient{};
    std::shared_ptr<const Matrix> owned{};
  };
  struct Step {
    Description description;
    std::vector<int> reads, writes;
    bool constant = false;
    kernels::Kernel kernel{};
  };
  struct BackwardRule {
    Var output;
    std::function<void(Var)> rule;
  };

  struct Program {
    std::vector<Section> sections;
    std::function<void()> launch{};
    std::vector<View> inputs{}, outputs{};  // external
  };

  Var add(const Slot& slot);
  std::vector<Lifetime> lifetimes() const;
  Program prepare(std::initializer_list<Section> sections);

  std::optional<Workspace> own_workspace_;
  Workspace& workspace_;
  Streamer* streamer_ = nullptr;
  std::vector<Slot> slots_;
  std::vector<Step> steps_;
  std::vector<BackwardRule> rules_;
  std::vector<Program> programs_;
  Index section_begin_ = 0;
};

}  // namespace hiergraph::nn
