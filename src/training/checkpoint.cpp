// A rank's folder holds a lock, a manifest with the job's fingerprint, RUN.batch and SLOT.EPOCH.progress.

#include "training/checkpoint.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "core/ranks.h"
#include "io/files.h"
#include "io/writers/output_file.h"
#include "models/model_state.h"

namespace hiergraph {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeading = "hiergraph checkpoint 1\n", kEnding = ".progress",
                           kBatchEnding = ".batch";

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename().string());
  return names;
}

std::string to_file_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter != '.' && std::isalnum(letter) == 0; }, '-');
  return name;
}

// Of an OutputFile whose process was killed.
bool is_temporary(const std::string& name) {
  return name.starts_with(".hiergraph-") && name.ends_with(".tmp");
}

// Makes a new name in it last. Some file systems cannot, and need not.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  fsync(descriptor);
  close(descriptor);
}

template <class Fill>
void write_whole(const fs::path& path, const Fill& fill) try {
  OutputFile file(path.string());
  fill(file);
  file.commit();
  sync_folder(path.parent_path());
} catch (const std::system_error& error) {
  throw std::runtime_error(
      fmt::format("cannot save the checkpoint in {}: {}; what it held is kept, so make room and run the same "
                  "command again",
                  path.parent_path().string(), error.code().message()));
}

bool on_any(Ranks& ranks, bool own) { return std::ranges::max(gather<int>(ranks, own)) != 0; }

}  // namespace

Checkpoint::Checkpoint(const Config& config, const Fingerprint& job, Reporter& reporter)
    : name_(*config.checkpoint),
      ranks_(config.ranks ? config.ranks : std::make_shared<Ranks>()),
      folder_(fs::absolute(fs::path(name_) / fmt::format("rank-{}", ranks_->own()))),
      reporter_(reporter),
      key_(hash_bytes(ranks_->own(), to_lines(job))) {
  lock();
  check_manifest(job);
}

// A forked child may share the lock, so closing the file is not enough.
void Checkpoint::Unlock::operator()(std::FILE* file) const {
  flock(fileno(file), LOCK_UN);
  std::fclose(file);
}

void Checkpoint::lock() {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error) lock_.reset(std::fopen((folder_ / "lock").c_str(), "ae"));
  if (!lock_) {
    refuse("cannot keep a checkpoint in {}: {}; choose another folder", name_,
           error ? error.message() : std::generic_category().message(errno));
  }
  if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK)
    refuse("another run is using the checkpoint in {}; wait for it to end, or choose another folder", name_);
  reporter_.notice("the file system of {} has no locks, so see that only one run uses it", name_);
}

void Checkpoint::check_manifest(const Fingerprint& job) {
  const fs::path path = folder_ / "manifest";
  const std::vector<std::string> names = names_in(folder_);
  const bool has_progress =
      std::ranges::any_of(names, [](const std::string& name) { return name.ends_with(kEnding); });
  const std::string wanted = std::string(kHeading) + to_lines(job),
                    found = fs::exists(path) ? read_file(path.string()).bytes : "";
  const bool resumes = on_any(*ranks_, has_progress);
  if (!found.starts_with(kHeading) && (has_progress || fs::exists(path))) {
    refuse("{} is damaged, missing or not a checkpoint's; delete {} to start again, or choose another folder",
           path.string(), folder_.string());
  }
  if (has_progress && found != wanted) {
    refuse(
        "the checkpoint in {} is of another job (it has {}); run the command that made it, or delete the "
        "folder or choose another to start again",
        name_, differences(from_lines(found.substr(kHeading.size())), job));
  }
  // To go on would throw away what the other ranks have.
  if (resumes && found != wanted) {
    refuse(
        "{} lacks this rank's part of the checkpoint; start the same ranks on the same machines as before, "
        "or delete {} on all of them to start again",
        folder_.string(), name_);
  }
  for (const std::string& name : names) {
    if (is_temporary(name) || (!resumes && name.ends_with(kBatchEnding))) fs::remove(folder_ / name);
  }
  if (resumes) return reporter_.notice("picking up from the checkpoint in {}", name_);
  write_whole(path, [&](OutputFile& file) { file.write(wanted); });
  sync_folder(folder_.parent_path());
}

Index Checkpoint::kept_batch_nodes(const std::string& run, Index chosen) const {
  const fs::path path = folder_ / to_file_name(run).append(kBatchEnding);
  const auto checksum = [&](Index size) { return derive_key(key_, static_cast<std::uint64_t>(size)); };
  if (!fs::exists(path)) {
    write_whole(path,
                [&](OutputFile& file) { file.write(fmt::format("{} {}\n", chosen, checksum(chosen))); });
    return chosen;
  }
  Index kept = 0;
  std::uint64_t sum = 0;
  std::ifstream(path) >> kept >> sum;
  if (sum != checksum(kept)) refuse("{} is damaged; delete {} to start again", path.string(), name_);
  return kept;
}

ProgressSaver::ProgressSaver(const CheckpointSlot& slot, const Config& config)
    : checkpoint_(slot.checkpoint) {
  if (checkpoint_ == nullptr) return;
  name_ = to_file_name(slot.name);
  config_ = to_lines(fingerprint(storable(config)));
  const std::scoped_lock lock(checkpoint_->mutex_);
  expect(checkpoint_->slots_.insert(name_).second, "two trainings share a slot of the checkpoint");
  for (const std::string& name : names_in(checkpoint_->folder_)) {
    Index epoch = 0;
    if (name.starts_with(name_ + ".")) std::from_chars(&name[name_.size() + 1], &name[name.size()], epoch);
    if (epoch > 0 && name == path_of(epoch).filename()) epochs_.insert(epoch);
  }
}

fs::path ProgressSaver::path_of(Index epoch) const {
  return checkpoint_->folder_ / fmt::format("{}.{}{}", name_, epoch, kEnding);
}

// So that no file passes for that of another job, rank, recipe, slot or epoch.
std::uint64_t ProgressSaver::key_of(Index epoch) const {
  return derive_key(checkpoint_->key_, config_ + path_of(epoch).filename().string());
}

std::optional<Progress> ProgressSaver::load() {
  if (checkpoint_ == nullptr) return std::nullopt;
  Ranks& ranks = *checkpoint_->ranks_;
  std::optional<Progress> progress;
  bool damaged = false;
  Index epoch = std::numeric_limits<Index>::max();
  // Each rank offers the latest that it has up to `epoch`, until all offer the same.
  while (!progress && epoch > 0) {
    const auto later = epochs_.upper_bound(epoch);
    epoch = std::ranges::min(gather(ranks, later == epochs_.begin() ? 0 : *std::prev(later)));
    if (epochs_.contains(epoch)) {
      progress = read_progress(path_of(epoch), key_of(epoch));
      damaged |= !progress;
    }
    if (epoch > 0 && on_any(ranks, !progress)) {
      progress.reset();
      --epoch;
    }
  }
  if (on_any(ranks, damaged)) {
    checkpoint_->reporter_.notice(
        "a file of {} in {} is damaged or cut off, so that model trains from epoch {}", name_,
        checkpoint_->name_, epoch + 1);
  }
  keep_only(epoch);
  since_save_ = {};
  return progress;
}

bool ProgressSaver::is_due() {
  constexpr double kLeastSeconds = 1, kTimesTheSave = 20;
  if (checkpoint_ == nullptr) return false;
  const bool due = since_save_.seconds() >= std::max(kLeastSeconds, kTimesTheSave * save_seconds_);
  return checkpoint_->ranks_->count() == 1 ? due : gather<int>(*checkpoint_->ranks_, due)[0] != 0;
}

void ProgressSaver::save(Progress& progress) {
  if (checkpoint_ == nullptr) return;
  const Stopwatch saving;
  const Index epoch = std::ssize(progress.best.history);
  write_whole(path_of(epoch), [&](OutputFile& file) { write_progress(file, key_of(epoch), progress); });
  epochs_.insert(epoch);
  gather(*checkpoint_->ranks_, epoch);  // returns once all have written
  keep_only(epoch);
  save_seconds_ = saving.seconds();
  since_save_ = {};
}

void ProgressSaver::keep_only(Index epoch) {
  std::erase_if(epochs_, [&](Index other) {
    if (other != epoch) fs::remove(path_of(other));
    return other != epoch;
  });
}

}  // namespace hiergraph
