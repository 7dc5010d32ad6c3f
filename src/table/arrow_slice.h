#pragma once

#include <cstring>
#include <string_view>

#include "core/types.h"
#include "hiergraph/arrow_abi.h"

namespace hiergraph {

// Consecutive rows of an Arrow array. The C data interface has no buffer sizes, so the producer is trusted to
// follow the specification.
struct ArrowSlice {
  const ArrowSchema& schema;
  const ArrowArray& array;
  Index offset = array.offset;  // of the first row within the buffers
  Index length = array.length;
  const ArrowSlice* parent = nullptr;  // a struct, whose null rows are null here too

  std::string_view get_format() const { return schema.format; }

  bool has_nulls() const {
    return (array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr) ||
           (parent != nullptr && parent->has_nulls());
  }

  bool is_null(Index row) const {
    return (array.null_count != 0 && array.buffers[0] != nullptr && !get_bit(0, row)) ||
           (parent != nullptr && parent->is_null(row));
  }

  bool get_bit(int buffer, Index row) const {
    return (get_bytes(buffer)[(offset + row) / 8] >> (offset + row) % 8 & 1) != 0;
  }

  const char* get_bytes(Index buffer) const { return static_cast<const char*>(array.buffers[buffer]); }

  // Buffers need not be aligned.
  template <class Value>
  Value get_value(Index row, int buffer = 1) const {
    Value value;
    std::memcpy(&value, get_bytes(buffer) + (offset + row) * sizeof(Value), sizeof(Value));
    return value;
  }

  // Returns `count` rows of a child array from its row `begin`.
  ArrowSlice slice_child(Index child, Index begin, Index count) const {
    return {*schema.children[child], *array.children[child], array.children[child]->offset + begin, count};
  }
};

// Owns an ArrowSchema, ArrowArray or ArrowArrayStream, which the specification allows to be moved bitwise.
template <class Struct>
struct ArrowOwner {
  Struct value{};

  ArrowOwner() = default;
  ArrowOwner(ArrowOwner&& other) noexcept : value(other.value) { other.value.release = nullptr; }
  ~ArrowOwner() {
    if (value.release != nullptr) value.release(&value);
  }
};

}  // namespace hiergraph
