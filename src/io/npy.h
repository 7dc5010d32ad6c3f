#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/matrix.h"
#include "dataset/dataset.h"
#include "io/files.h"

// NumPy's .npy format.
namespace hiergraph {

// A checked view of an array in a file, which must outlive it.
class NpyArray {
 public:
  explicit NpyArray(const File& file) : NpyArray(file.name, file.bytes) {}

  // What `matrix` would give, left in its file. Nothing unless the file is an array in C order and this
  // machine's byte order.
  static std::optional<MappedMatrix> map(const std::string& name, std::shared_ptr<const MappedFile> file);

  const std::vector<Index>& shape() const { return shape_; }
  std::vector<Index> integers() const;
  std::string text() const;
  // A one-dimensional array gives one column. Refuses values that are not finite.
  Matrix matrix() const;
  std::vector<float> floats() const;  // with the last index changing fastest

 private:
  NpyArray(std::string name, std::string_view bytes);

  template <class Use>
  void with_item_type(Use use) const;
  template <class Visit>
  void for_each(Visit visit) const;
  template <class Visit>
  void for_each_cell(Visit visit) const;
  Index matrix_columns() const;

  std::string name_;
  std::string_view data_;
  std::vector<Index> shape_;
  Index count_ = 1;
  char kind_ = 0;
  Index item_size_ = 0;
  bool swapped_ = false, column_major_ = false;
};

std::string to_npy(ConstView matrix);
std::string to_npy(std::span<const NodeId> values);

}  // namespace hiergraph
