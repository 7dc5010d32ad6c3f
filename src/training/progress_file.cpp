#include "training/progress_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "core/text.h"
#include "training/fingerprint.h"

namespace hiergraph {
namespace {

struct Damaged {};

// A file is its values in this machine's byte order, and then a checksum.
struct Writer {
  OutputFile& file;
  std::uint64_t checksum;

  void bytes(void* data, Index size) {
    const std::string_view piece(static_cast<const char*>(data), size);
    checksum = hash_bytes(checksum, piece);
    file.write(piece);
  }
  void check_room(Index /*count*/, Index /*each*/) const {}
};

struct Reader {
  std::ifstream file;
  Index left;
  std::uint64_t checksum;

  void bytes(void* data, Index size) {
    if (!file.read(static_cast<char*>(data), size)) throw Damaged();
    checksum = hash_bytes(checksum, {static_cast<const char*>(data), static_cast<std::size_t>(size)});
    left -= size;
  }
  // So that a damaged size allocates nothing.
  void check_room(Index count, Index each) const {
    if (count < 0 || count > left / std::max<Index>(each, 1)) throw Damaged();
  }
};

// The functions named `transfer` write a value or read it, by the kind of stream.
template <class T>
T transferred(auto& stream, T value) {
  stream.bytes(&value, sizeof(value));
  return value;
}

template <class Array>
void transfer_array(auto& stream, Array& values) {
  constexpr Index kEach = sizeof(values[0]);
  const Index count = transferred(stream, std::ssize(values));
  stream.check_room(count, kEach);
  values.resize(count);
  stream.bytes(values.data(), count * kEach);
}

void transfer(auto& stream, nn::Weights& weights) {
  std::string names;
  for (const auto& [name, matrix] : weights) names += name + '\n';
  transfer_array(stream, names);
  for (const std::string_view name : split(names, '\n')) {
    Matrix& matrix = weights[std::string(name)];
    const Index rows = transferred(stream, matrix.rows());
    const Index columns = transferred(stream, static_cast<std::uint32_t>(matrix.columns()));
    stream.check_room(rows, padded(columns) * Index{sizeof(float)});
    if (rows != matrix.rows() || columns != matrix.columns()) matrix = Matrix(rows, columns);
    stream.bytes(matrix[0], matrix.view().size() * Index{sizeof(float)});
  }
}

void transfer(auto& stream, std::vector<EpochRecord>& history) {
  std::vector<double> values;
  for (const EpochRecord& record : history)
    values.insert(values.end(), {record.training_loss, record.validation.score, record.validation.loss});
  transfer_array(stream, values);
  history.resize(values.size() / 3);
  for (std::size_t i = 0; i < history.size(); ++i)
    history[i] = {static_cast<float>(values[3 * i]), {values[3 * i + 1], values[3 * i + 2]}};
}

void transfer(auto& stream, Progress& progress) {
  TrainingResult& best = progress.best;
  progress.finished = transferred<std::uint8_t>(stream, progress.finished) != 0;
  progress.steps = transferred(stream, progress.steps);
  best.best_epoch = transferred(stream, best.best_epoch);
  best.validation = transferred(stream, best.validation);
  transfer(stream, best.history);
  if (best.best_epoch > 0) transfer(stream, best.weights);
  if (!progress.finished) {
    for (nn::Weights* part : {&progress.weights, &progress.mean_weights, &progress.moments})
      transfer(stream, *part);
  }
  const std::uint64_t checksum = stream.checksum;
  if (transferred(stream, checksum) != checksum) throw Damaged();
}

}  // namespace

void write_progress(OutputFile& file, std::uint64_t key, Progress& progress) {
  Writer writer{file, key};
  transfer(writer, progress);
}

std::optional<Progress> read_progress(const std::filesystem::path& path, std::uint64_t key) try {
  Reader reader{std::ifstream(path, std::ios::binary), static_cast<Index>(file_size(path)), key};
  if (!reader.file) refuse("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  Progress progress;
  transfer(reader, progress);
  return progress;
} catch (const Damaged&) {
  return std::nullopt;
}

}  // namespace hiergraph
