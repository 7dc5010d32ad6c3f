#include "io/formats/feature_file.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "core/error.h"
#include "io/formats/formats.h"
#include "io/npy.h"

namespace hiergraph {
namespace {

// A few bytes can claim any shape, and each row and column costs memory even when it is empty.
constexpr Index kMaxSparseRows = 200'000'000, kMaxSparseColumns = 20'000'000;

[[noreturn]] void refuse_damaged(const std::string& name) {
  refuse("{} is damaged: its arrays do not make a sparse matrix; save it again with scipy.sparse.save_npz",
         name);
}

// The arrays that scipy.sparse.save_npz writes.
class SparseFile {
 public:
  SparseFile(std::string name, const std::vector<File>& members)
      : name_(std::move(name)), members_(members) {}

  const File* find(std::string_view array) const {
    const auto found = std::ranges::find(members_, fmt::format("{}/{}.npy", name_, array), &File::name);
    return found == members_.end() ? nullptr : &*found;
  }

  SparseMatrix read() const {
    const std::string format = get("format").text();
    const std::vector<Index> shape = get("shape").integers();
    if (shape.size() != 2)
      refuse("{} has {}, but a matrix has 2", name_, counted(std::ssize(shape), "dimension"));
    const NpyArray data = get("data");
    SparseEntries entries{.values = data.floats()};
    if (format == "csr" || format == "csc") {
      (format == "csr" ? entries.rows : entries.columns) = expanded_offsets(std::ssize(entries.values));
      (format == "csr" ? entries.columns : entries.rows) = get("indices").integers();
    } else if (format == "coo") {
      entries.rows = get("row").integers();
      entries.columns = get("col").integers();
    } else if (format == "bsr") {
      place_blocks(data.shape(), entries);
    } else {
      check(format == "dia");
      entries = from_diagonals(data.shape(), entries.values, shape);
    }
    return entries.to_matrix(name_, shape[0], shape[1]);
  }

 private:
  void check(bool holds) const {
    if (!holds) refuse_damaged(name_);
  }

  NpyArray get(std::string_view array) const {
    check(find(array) != nullptr);
    return NpyArray(*find(array));
  }

  std::vector<Index> expanded_offsets(Index entries) const {
    const std::vector<Index> offsets = get("indptr").integers();
    check(!offsets.empty() && offsets[0] == 0 && offsets.back() == entries &&
          std::ranges::is_sorted(offsets));
    std::vector<Index> owners;
    owners.reserve(entries);
    for (Index i = 1; i < std::ssize(offsets); ++i) owners.resize(offsets[i], i - 1);
    return owners;
  }

  // The data is blocks x rows x columns.
  void place_blocks(const std::vector<Index>& shape, SparseEntries& entries) const {
    check(shape.size() == 3 && shape[1] > 0 && shape[2] > 0 && shape[1] <= kMaxSparseRows &&
          shape[2] <= kMaxSparseColumns);
    const std::vector<Index> rows = expanded_offsets(shape[0]), columns = get("indices").integers();
    check(columns.size() == rows.size() &&
          std::ranges::all_of(columns, [](Index c) { return c >= 0 && c <= kMaxSparseColumns; }));
    for (Index e = 0; e < std::ssize(entries.values); ++e) {
      const Index block = e / shape[2] / shape[1];
      entries.rows.push_back(rows[block] * shape[1] + e / shape[2] % shape[1]);
      entries.columns.push_back(columns[block] * shape[2] + e % shape[2]);
    }
  }

  // The data is diagonals x columns, and may reach past the matrix.
  SparseEntries from_diagonals(const std::vector<Index>& data_shape, const std::vector<float>& values,
                               const std::vector<Index>& shape) const {
    const std::vector<Index> offsets = get("offsets").integers();
    check(data_shape.size() == 2 && data_shape[0] == std::ssize(offsets));
    SparseEntries entries;
    for (Index e = 0; e < std::ssize(values); ++e) {
      const Index column = e % data_shape[1], row = column - offsets[e / data_shape[1]];
      if (row >= 0 && row < shape[0] && column < shape[1]) entries.add(row, column, values[e]);
    }
    return entries;
  }

  std::string name_;
  const std::vector<File>& members_;
};

}  // namespace

SparseMatrix SparseEntries::to_matrix(const std::string& name, Index row_count, Index column_count) const {
  if (row_count > kMaxSparseRows || column_count > kMaxSparseColumns) {
    refuse("{} claims {} rows and {} columns; the limits are {} and {}", name, with_commas(row_count),
           with_commas(column_count), with_commas(kMaxSparseRows), with_commas(kMaxSparseColumns));
  }
  check_declared_nodes(name, row_count, std::ssize(values));
  if (row_count < 0 || column_count <= 0 || rows.size() != values.size() || columns.size() != values.size())
    refuse_damaged(name);
  for (std::size_t e = 0; e < values.size(); ++e) {
    if (rows[e] < 0 || rows[e] >= row_count || columns[e] < 0 || columns[e] >= column_count)
      refuse_damaged(name);
  }
  std::vector<Index> order(values.size());
  std::ranges::iota(order, 0);
  const auto place = [&](Index e) { return rows[e] * column_count + columns[e]; };
  if (!std::ranges::is_sorted(order, {}, place)) std::ranges::stable_sort(order, {}, place);

  SparseMatrix matrix{.columns = column_count};
  for (auto it = order.begin(); it != order.end();) {
    const Index first = *it;
    double sum = 0;
    for (; it != order.end() && place(*it) == place(first); ++it) sum += values[*it];
    matrix.offsets.resize(rows[first] + 1, matrix.entries());
    if (sum != 0) matrix.add(columns[first], std::clamp<double>(sum, -FLT_MAX, FLT_MAX));
  }
  matrix.offsets.resize(row_count + 1, matrix.entries());
  return matrix;
}

FeatureMatrix read_feature_matrix(File file) {
  const std::string name = file.name;
  const std::vector<File> members = unpack(std::move(file));
  if (members.size() == 1) return NpyArray(members[0]).matrix();
  const SparseFile sparse(name, members);
  if (sparse.find("format") == nullptr) {
    refuse("{} holds {}; it should hold one, or a matrix from scipy.sparse.save_npz", name,
           counted(std::ssize(members), "array"));
  }
  return sparse.read();
}

std::optional<MappedMatrix> map_feature_matrix(const std::string& path) {
  constexpr std::size_t kMinMappedBytes = 16'000'000;
  auto file = lower_case(path).ends_with(".npy") ? MappedFile::open(path, kMinMappedBytes) : nullptr;
  return file ? NpyArray::map(path, std::move(file)) : std::nullopt;
}

}  // namespace hiergraph
