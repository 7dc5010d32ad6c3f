#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "io/writers/output_file.h"
#include "training/training.h"

namespace hiergraph {

// All that one call of `train` carries from an epoch to the next. Once finished, it needs only `best`.
struct Progress {
  TrainingResult best{};
  nn::Weights weights{}, mean_weights{}, moments{};
  std::uint32_t steps = 0;
  bool finished = false;
};

// The file's checksum starts from `key`.
void write_progress(OutputFile& file, std::uint64_t key, Progress& progress);

// Nothing if the file is damaged, or was written with another key.
std::optional<Progress> read_progress(const std::filesystem::path& path, std::uint64_t key);

}  // namespace hiergraph
