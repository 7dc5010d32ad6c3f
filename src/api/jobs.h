#pragma once

#include <memory>
#include <optional>

#include "api/tasks.h"
#include "autograd/devices.h"
#include "core/cancellation.h"
#include "core/error.h"
#include "core/parallel.h"

// What the public classes share.
namespace hiergraph {

// Checks and converts the options, and runs `job(config, reporter)` on the threads that they allow.
template <class Job>
auto run_job(const Options& options, Monitor monitor, Job job) try {
  options.validate();
  const Config config = Config::from_options(options);
  if (config.device.given()) nn::open_device(*config.device);  // refuses before any work
  if (monitor.notice) {
    monitor.notice = [&options, notice = monitor.notice](std::string_view text) {
      notice(spell_option_names(options, text));
    };
  }
  Reporter reporter(monitor);
  std::optional<decltype(job(config, reporter))> result;
  with_threads(*config.threads, [&] {
    const CancellationScope scope(monitor.cancelled ? &reporter : nullptr);
    result.emplace(job(config, reporter));
  });
  return *std::move(result);
} catch (const InputError& error) {
  throw InputError(spell_option_names(options, error.what()));
}

// Returns `data` as `task` reads it.
std::shared_ptr<const Dataset> prepare_dataset(const Task& task, const std::shared_ptr<const Dataset>& data,
                                               Reporter& reporter);

// Returns `data` as `model` reads it under `config`, after checking it against the training data.
std::shared_ptr<const Dataset> prepare_query_dataset(const ModelState& model,
                                                     const std::shared_ptr<const Dataset>& data,
                                                     const Config& config, Reporter& reporter);

// Returns `model` fitted to the resources of `config` and to the scale of the edge weights of `data`.
std::shared_ptr<const ModelState> fit_to_query(std::shared_ptr<const ModelState> model, const Dataset& data,
                                               const Config& config);

}  // namespace hiergraph
