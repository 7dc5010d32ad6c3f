#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "core/types.h"

namespace hiergraph {

// One cache line, and the widest vector. Rows are padded to it with zeros, so kernels need no tail loop.
inline constexpr Index kRowPadding = 16;

constexpr Index padded(Index columns) { return divide_up(columns, kRowPadding) * kRowPadding; }

// A row-major matrix that lives elsewhere. A view with no data stands for an absent operand.
template <class T>
struct BasicView {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;

  constexpr Index stride() const { return padded(columns); }
  constexpr Index size() const { return rows * stride(); }  // padding included
  constexpr T* operator[](Index row) const { return data + row * stride(); }
  std::span<T> row(Index row) const { return {(*this)[row], static_cast<std::size_t>(columns)}; }
  constexpr explicit operator bool() const { return data != nullptr; }
  // NOLINTNEXTLINE(google-explicit-constructor): as T* converts to const T*
  constexpr operator BasicView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, columns};
  }
};

using View = BasicView<float>;
using ConstView = BasicView<const float>;

// An aligned, zero-filled matrix in host memory.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns);
  explicit Matrix(ConstView source);
  Matrix(const Matrix& other) : Matrix(other.view()) {}
  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(const Matrix& other) { return *this = Matrix(other); }
  Matrix& operator=(Matrix&&) noexcept = default;
  ~Matrix() = default;

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  View view() { return {data_.get(), rows_, columns_}; }
  ConstView view() const { return {data_.get(), rows_, columns_}; }
  float* operator[](Index row) { return view()[row]; }
  const float* operator[](Index row) const { return view()[row]; }
  std::span<float> row(Index row) { return view().row(row); }
  std::span<const float> row(Index row) const { return view().row(row); }

 private:
  struct Free {
    std::size_t bytes;
    void operator()(float* data) const;
  };

  Index rows_ = 0;
  Index columns_ = 0;
  std::unique_ptr<float, Free> data_;
};

// Row i of the result is row `rows[i]` of `source`.
Matrix select_rows(ConstView source, std::span<const NodeId> rows);

bool all_finite(ConstView matrix);

}  // namespace hiergraph
