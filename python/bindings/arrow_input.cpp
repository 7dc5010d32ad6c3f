#include "arrow_input.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "hiergraph/arrow_abi.h"
#include "hiergraph/error.h"

namespace hiergraph::python {
namespace {

namespace nb = nanobind;

using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// The capsule keeps the ownership, and releases the struct when it is destroyed.
template <class Struct>
Struct& open_capsule(const nb::capsule& capsule, const char* name) {
  auto* value = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (value == nullptr) throw nb::python_error();
  if (value->release == nullptr)
    throw InputError(std::string("the capsule ") + name + " was already consumed");
  return *value;
}

// The table, and whether the data was a struct of columns as opposed to one column.
using Imported = std::pair<Input, bool>;

bool is_struct(const ArrowSchema& schema) { return std::string_view(schema.format) == "+s"; }

Imported import_stream(const nb::capsule& capsule) {
  auto& stream = open_capsule<ArrowArrayStream>(capsule, "arrow_array_stream");
  const nb::gil_scoped_release released;
  ArrowSchema schema{};
  const bool has_schema = stream.get_schema(&stream, &schema) == 0;  // from_arrow() reports a failure
  const bool is_table = has_schema && is_struct(schema);
  if (has_schema) schema.release(&schema);
  return {Input::from_arrow(stream), is_table};
}

Imported import_array(const nb::capsule& schema_capsule, const nb::capsule& array_capsule) {
  const auto& schema = open_capsule<ArrowSchema>(schema_capsule, "arrow_schema");
  const auto& array = open_capsule<ArrowArray>(array_capsule, "arrow_array");
  const nb::gil_scoped_release released;
  return {Input::from_arrow(schema, array), is_struct(schema)};
}

// An Arrow array that borrows its buffers.
struct BorrowedArray {
  BorrowedArray(const char* format, std::size_t length, std::vector<const void*> buffer_list)
      : buffers(std::move(buffer_list)) {
    schema.format = format;
    array.length = static_cast<std::int64_t>(length);
    array.null_count = -1;  // not counted
    array.n_buffers = std::ssize(buffers);
    array.buffers = buffers.data();
  }

  std::vector<const void*> buffers;
  ArrowSchema schema{};
  ArrowArray array{};
};

// `values` and `validity` are Arrow buffers. The rows of a `shape` with two dimensions are lists. With
// `categories`, the values are indices into it.
Input import_buffers(const std::string& format, const std::vector<std::size_t>& shape, const Bytes& values,
                     const std::optional<Bytes>& validity,
                     const std::optional<std::vector<std::string>>& categories) {
  const nb::gil_scoped_release released;
  const void* validity_bits = validity ? validity->data() : nullptr;
  if (shape.size() == 2) {
    const std::string list_format = "+w:" + std::to_string(shape[1]);
    BorrowedArray elements(format.c_str(), shape[0] * shape[1], {nullptr, values.data()});
    BorrowedArray lists(list_format.c_str(), shape[0], {validity_bits});
    ArrowSchema* element_schema = &elements.schema;
    ArrowArray* element_array = &elements.array;
    lists.schema.n_children = lists.array.n_children = 1;
    lists.schema.children = &element_schema;
    lists.array.children = &element_array;
    return Input::from_arrow(lists.schema, lists.array);
  }
  BorrowedArray column(format.c_str(), shape.at(0), {validity_bits, values.data()});
  if (!categories) return Input::from_arrow(column.schema, column.array);
  std::string characters;
  std::vector<std::int64_t> offsets{0};
  for (const std::string& category : *categories) offsets.push_back(std::ssize(characters += category));
  BorrowedArray dictionary("U", categories->size(), {nullptr, offsets.data(), characters.data()});
  column.schema.dictionary = &dictionary.schema;
  column.array.dictionary = &dictionary.array;
  return Input::from_arrow(column.schema, column.array);
}

}  // namespace

void bind_arrow_input(nb::class_<Input>& input_class) {
  nb::class_<Input::ColumnInfo>(input_class, "ColumnInfo")
      .def_ro("name", &Input::ColumnInfo::name)
      .def_ro("format", &Input::ColumnInfo::format)
      .def_ro("is_list", &Input::ColumnInfo::is_list)
      .def_ro("is_categorical", &Input::ColumnInfo::is_categorical)
      .def_ro("is_index", &Input::ColumnInfo::is_index);
  input_class.def_static("import_stream", import_stream)
      .def_static("import_array", import_array)
      .def_static("import_buffers", import_buffers, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
                  nb::arg().none())
      .def("add_column", [](Input& input, const std::string& name, const Input& table,
                            std::size_t column) { input.add(name, table, column); })
      .def("describe_columns", &Input::describe_columns)
      .def("get_row_count", &Input::get_row_count)
      .def("get_text", &Input::get_text);
}

}  // namespace hiergraph::python
