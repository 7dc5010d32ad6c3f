#include "autograd/tape.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace hiergraph::nn {

Var Source::on(Tape& tape) const { return matrix ? tape.constant(matrix) : streamed; }

ConstView Operands::read(Var x) {
  if (!x) return {};
  reads_.push_back(x.id);
  return tape_.slots_[x.id].view;
}

View Operands::write(Var x) {
  if (!x) return {};
  writes_.push_back(x.id);
  return tape_.slots_[x.id].view;
}

std::uint32_t* Operands::step_counter() {
  varies_ = true;
  return planned_ ? tape_.workspace_.step_counter() : nullptr;
}

const void* Operands::locate(const void* data, std::size_t bytes, const std::shared_ptr<const void>& owner) {
  return planned_ ? tape_.workspace_.constant(data, bytes, owner) : nullptr;
}

kernels::SparseView Operands::read(const Operator& sparse) {
  const SparseMatrix& m = sparse->matrix();
  return {m.rows(), m.entries(), read(m.offsets, sparse), read(m.indices, sparse), read(m.values, sparse)};
}

kernels::Blocks Operands::read(const Blocks& blocks) {
  return {view_of(blocks).count, blocks ? read(*blocks, blocks) : nullptr};
}

Var Tape::add(const Slot& slot) {
  slots_.push_back(slot);
  return {static_cast<int>(slots_.size()) - 1, slot.view.rows, slot.view.columns};
}

Var Tape::constant(ConstView matrix) {
  // `record` refuses to write to it.
  return add({.view = {const_cast<float*>(matrix.data), matrix.rows, matrix.columns}, .constant = true});
}

Var Tape::constant(std::shared_ptr<const Matrix> matrix) {
  const Var x = constant(matrix->view());
  slots_[x.id].owned = std::move(matrix);
  return x;
}

Var Tape::external(Matrix& matrix) { return add({.view = matrix.view(), .external = matrix.view()}); }

Var Tape::resident(Matrix& matrix) { return add({.view = matrix.view()}); }

Var Tape::parameter(Matrix& matrix) { return add({.view = matrix.view(), .needs_gradient = true}); }

Var Tape::temporary(Index rows, Index columns) {
  if (streamer_ != nullptr) return constant(Matrix(rows, columns));
  return add({.view = {nullptr, rows, columns}, .planned = true});
}

void Tape::record(Description description) {
  Operands uses(*this, streamer_ != nullptr);
  const kernels::Kernel kernel = description(uses);
  if (streamer_ != nullptr) {
    expect(std::ranges::all_of(uses.reads_, [&](int id) { return slots_[id].constant; }), "an op can stream");
    return kernels::run_cpu(kernel);
  }
  // A constant step may also rewrite the planned matrix that it reads.
  const auto is_fresh = [&](int id) {
    return slots_[id].planned && (!slots_[id].written || std::ranges::contains(uses.reads_, id));
  };
  const bool constant = !uses.varies_ &&
                        std::ranges::all_of(uses.reads_, [&](int id) { return slots_[id].constant; }) &&
                        std::ranges::all_of(uses.writes_, is_fresh);
  for (const int id : uses.writes_) {
    expect(constant || !slots_[id].constant, "a step writes to a constant");
    slots_[id].constant = constant;
    slots_[id].written = true;
  }
  steps_.push_back({std::move(description), std::move(uses.reads_), std::move(uses.writes_), constant});
}

void Tape::on_backward(Var output, std::initializer_list<Var> inputs, std::function<void(Var)> rule) {
  if (std::ranges::none_of(inputs, [&](Var x) { return needs_gradient(x); })) return;
  slots_[output.id].needs_gradient = true;
  rules_.push_back({output, std::move(rule)});
}

Sink Tape::sink(Var x) {
  if (!needs_gradient(x)) return {};
  if (gradient(x)) return {gradient(x), true};
  const Var fresh = temporary_like(x);
  slots_[x.id].gradient = fresh;
  return {fresh, false};
}

void Tape::pass_gradient(Var x, Var gradient, float scale) {
  if (!needs_gradient(x)) return;
  if (scale == 1 && !slots_[x.id].gradient) {
    slots_[x.id].gradient = gradient;
    return;
  }
  record([gradient, scale, to = sink(x)](Operands& o) {
    const kernels::Sink out = o.write(to);
    return kernels::Scale{o.read(gradient), out.view, scale, out.finish()};
  });
}

void Tape::backward() {
  for (; !rules_.empty(); rules_.pop_back()) {
    if (const Var output_gradient = gradient(rules_.back().output)) rules_.back().rule(output_gradient);
  }
}

Section Tape::end_section() {
  const Index end = std::ssize(steps_);
  return {std::exchange(section_begin_, end), end};
}

// Constant steps come first in time. What they leave for the others must last through every replay.
std::vector<Lifetime> Tape::lifetimes() const {
  const Index count = std::ssize(steps_);
  std::vector<Lifetime> lives(slots_.size());
  for (Index i = 0; i < count; ++i) {
    const Index time = steps_[i].constant ? i : count + i;
    for (const std::vector<int>* ids : {&steps_[i].reads, &steps_[i].writes}) {
      for (const int id : *ids) {
        Lifetime& life = lives[id];
        life.size = slots_[id].planned ? slots_[id].view.size() : 0;
        life.first = std::min(life.first, time);
        life.last = std::max(life.last, slots_[id].constant && !steps_[i].constant ? 2 * count : time);
      }
    }
  }
  return lives;
}

void Tape::plan() {
  const std::vector<Lifetime> lives = lifetimes();
  const MemoryPlan memory = plan_memory(lives);
  float* arena = workspace_.start_plan(memory.size);
  for (Index id = 0; id < std::ssize(slots_); ++id) {
    Slot& slot = slots_[id];
    if (lives[id].last < 0) continue;
    if (slot.planned) {
      slot.view.data = arena + memory.offsets[id];
    } else if (slot.constant) {
      const void* copy = workspace_.constant(slot.view.data, slot.view.size() * sizeof(float), slot.owned);
      slot.view.data = static_cast<float*>(const_cast<void*>(copy));
    } else {
      slot.view.data = workspace_.resident(slot.view);
    }
  }
  std::vector<kernels::Kernel> once;
  for (Step& step : steps_) {
    Operands operands(*this, true);
    step.kernel = step.description(operands);
    if (step.constant) once.push_back(step.kernel);
  }
  workspace_.device().prepare(std::move(once))();
  for (Index id = 0; id < std::ssize(slots_); ++id) {
    if (lives[id].last < std::ssize(steps_)) slots_[id].owned.reset();
  }
}

Tape::Program Tape::prepare(std::initializer_list<Section> sections) {
  Program program{sections};
  std::vector<kernels::Kernel> kernels;
  std::vector<bool> written(slots_.size());
  for (const Section section : sections) {
    for (const Step& step : std::span(steps_).subspan(section.begin, section.end - section.begin)) {
      if (step.constant) continue;
      kernels.push_back(step.kernel);
      for (const int id : step.reads) {
        if (slots_[id].external && !written[id]) program.inputs.push_back(slots_[id].external);
      }
      for (const int id : step.writes) {
        if (slots_[id].external && !written[id]) program.outputs.push_back(slots_[id].external);
        written[id] = true;
      }
    }
  }
  program.launch = workspace_.device().prepare(std::move(kernels));
  return program;
}

void Tape::run(std::initializer_list<Section> sections) {
  auto program = std::ranges::find_if(
      programs_, [&](const Program& known) { return std::ranges::equal(known.sections, sections); });
  if (program == programs_.end()) program = programs_.insert(program, prepare(sections));
  for (const View input : program->inputs) workspace_.send(input);
  program->launch();
  for (const View output : program->outputs) workspace_.fetch(output);
}

void Tape::plan_and_run() {
  plan();
  run(end_section());
}

}  // namespace hiergraph::nn
