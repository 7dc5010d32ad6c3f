#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/reporter.h"
#include "training/fingerprint.h"
#include "training/progress_file.h"

namespace hiergraph {

// This rank's part of the folder that `--checkpoint` names, locked while the object lives.
class Checkpoint {
 public:
  // Refuses a folder that is in use, or that holds the progress of another job. All ranks must call it.
  Checkpoint(const Config& config, const Fingerprint& job, Reporter& reporter);

  // The batch size that this run was started with. If it starts now, that is `chosen`.
  Index kept_batch_nodes(const std::string& run, Index chosen) const;

 private:
  friend class ProgressSaver;
  struct Unlock {
    void operator()(std::FILE* file) const;
  };

  void lock();
  void check_manifest(const Fingerprint& job);

  std::string name_;  // as the user gave it
  std::shared_ptr<Ranks> ranks_;
  std::filesystem::path folder_;
  Reporter& reporter_;
  std::unique_ptr<std::FILE, Unlock> lock_;
  std::uint64_t key_;  // of the job and the rank; checksums start from it
  std::mutex mutex_;
  std::set<std::string> slots_;  // that have been used
};

// Reads and writes one slot, or for the empty slot does nothing. All ranks must make the same calls.
class ProgressSaver {
 public:
  ProgressSaver(const CheckpointSlot& slot, const Config& config);

  // The latest epoch that every rank has whole.
  std::optional<Progress> load();

  // Whether enough time has passed since the last save, by rank 0's clock.
  bool is_due();

  // The earlier epoch is deleted once every rank has written this one.
  void save(Progress& progress);

 private:
  std::filesystem::path path_of(Index epoch) const;
  std::uint64_t key_of(Index epoch) const;
  void keep_only(Index epoch);

  Checkpoint* checkpoint_;
  std::string name_, config_;
  std::set<Index> epochs_;  // that have a file
  Stopwatch since_save_;
  double save_seconds_ = 0;
};

}  // namespace hiergraph
