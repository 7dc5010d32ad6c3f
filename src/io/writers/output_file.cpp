#include "io/writers/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>

#include "core/error.h"
#include "hiergraph/result_table.h"

namespace hiergraph {
namespace {

namespace fs = std::filesystem;

struct Unfinished {
  std::mutex mutex;
  std::set<std::string> paths;
};

Unfinished& unfinished() {
  static Unfinished files;
  return files;
}

bool is_stream(const std::string& path) {
  std::error_code missing;
  return fs::is_other(fs::status(path, missing)) || path == "/dev/stdout";
}

}  // namespace

void check_output(const std::string& path, const std::vector<std::string>& inputs) {
  if (OutputFile::is_standard_output(path) || is_stream(path)) return;
  std::error_code missing;
  if (fs::is_directory(path, missing)) refuse("cannot write {}: it is a folder; give a file's name", path);
  const fs::path folder = fs::absolute(path).parent_path();
  if (access((folder / "").c_str(), W_OK) != 0 ||
      (fs::exists(path, missing) && access(path.c_str(), W_OK) != 0)) {
    refuse("cannot write {}: {}; choose another place", path, std::generic_category().message(errno));
  }
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, missing))
      refuse("writing {} would replace an input; choose another name", path);
  }
}

void abandon_outputs() {
  unfinished().mutex.lock();
  for (const std::string& path : unfinished().paths) unlink(path.c_str());
}

OutputFile::OutputFile(const std::string& path) : path_(path) {
  check_output(path);
  if (is_standard_output(path) || path == "/dev/stdout") {
    path_ = "standard output";
    descriptor_ = dup(STDOUT_FILENO);
  } else if (is_stream(path)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    const fs::path target = fs::weakly_canonical(fs::absolute(path));  // replace a link's file, not the link
    path_ = target.string();
    struct stat earlier{};
    const bool replaces = stat(path_.c_str(), &earlier) == 0;
    const std::scoped_lock lock(unfinished().mutex);
    for (int attempt = 0; attempt == 0 || (descriptor_ < 0 && errno == EEXIST); ++attempt) {
      temporary_ = (target.parent_path() / fmt::format(".hiergraph-{}-{}.tmp", getpid(), attempt)).string();
      descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    }
    if (descriptor_ >= 0 && replaces) fchmod(descriptor_, earlier.st_mode & 0777);
    if (descriptor_ >= 0) unfinished().paths.insert(temporary_);
  }
  if (descriptor_ < 0) fail();
  is_terminal_ = isatty(descriptor_) != 0;
}

OutputFile::~OutputFile() {
  close(descriptor_);
  const std::scoped_lock lock(unfinished().mutex);
  if (unfinished().paths.erase(temporary_) > 0) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  std::string escaped;
  if (is_terminal_) bytes = escaped = escape_control_characters(bytes, "\t\n");
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0) fail();
  const std::scoped_lock lock(unfinished().mutex);
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  unfinished().paths.erase(temporary_);
  temporary_.clear();
}

void OutputFile::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

}  // namespace hiergraph
