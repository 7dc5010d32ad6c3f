#include "conversions.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <format>
#include <memory>

#include "arrow_input.h"
#include "jobs.h"

namespace hiergraph::python {
namespace {

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Array>
auto span_of(const Array& array) {
  return std::span(array.data(), array.size());
}

template <class T>
nb::object to_array(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  T* data = owned->data();
  const nb::capsule owner(owned.release(),
                          [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::cast(nb::ndarray<nb::numpy, T>(data, shape, owner));
}

template <class T>
void set(Option<T>& option, const OptionInfo& info, nb::handle value) {
  constexpr const char* kKind = std::is_same_v<T, bool>   ? "True or False"
                                : std::is_integral_v<T>   ? "a whole number"
                                : std::is_arithmetic_v<T> ? "a number"
                                                          : "text";
  T converted{};
  const std::string shown = nb::repr(value).c_str(), name(info.name);
  if (nb::isinstance<nb::bool_>(value) == std::is_same_v<T, bool> &&
      nb::try_cast(value, converted, std::is_floating_point_v<T>)) {
    option = converted;
  } else if (std::is_integral_v<T> && !std::is_same_v<T, bool> && PyLong_CheckExact(value.ptr()) != 0) {
    throw InputError("`" + name + "` cannot be " + shown + "; use a value in " + std::string(info.allowed));
  } else {
    throw nb::type_error((name + " must be " + kKind + ", not " + shown).c_str());
  }
}

// Strings as they are, and anything else as `spell` gives it. Returns whether there were strings.
bool add_objects(Input& input, const std::string& name, const nb::list& values, const nb::callable& spell) {
  std::vector<nb::object> spelled;
  std::vector<std::string_view> texts;
  texts.reserve(values.size());
  for (const nb::handle value : values) {
    const nb::handle text = nb::isinstance<nb::str>(value) ? value : spelled.emplace_back(spell(value));
    if (!nb::try_cast(text, texts.emplace_back()))
      throw InputError("the column '" + name + "' holds a string that is not valid Unicode");
  }
  input.add(name, texts);
  return spelled.size() < texts.size();
}

nb::object column_of(const SharedTable& table, std::size_t index) {
  return std::visit(
      []<class T>(const std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) {
          return to_array(values, {values.size()});
        } else {
          return nb::cast(values);
        }
      },
      table.value->columns.at(index).values);
}

// The columns from `first` on, which hold floats, a row at a time.
nb::object matrix_of(const SharedTable& shared, std::size_t first) {
  const ResultTable& table = *shared.value;
  constexpr std::size_t kBlock = 256;
  const std::size_t rows = table.rows(), width = table.columns.size() - std::min(first, table.columns.size());
  std::vector<float> matrix(rows * width);
  for (std::size_t begin = 0; begin < rows; begin += kBlock) {
    for (std::size_t c = 0; c < width; ++c) {
      const auto& values = std::get<std::vector<float>>(table.columns[first + c].values);
      for (std::size_t row = begin; row < std::min(rows, begin + kBlock); ++row)
        matrix[row * width + c] = values[row];
    }
  }
  return to_array(std::move(matrix), {rows, width});
}

void write_table(const SharedTable& table, const std::string& path, bool exact_ids, int threads,
                 nb::handle listener) {
  run_watched(listener,
              [=](const Monitor& monitor) { table.value->write(path, {exact_ids, threads}, monitor); });
}

// Returns TYPE=PATH for each entry of `by_type`, joined by newlines, and adds its tables or matrices to
// `options`.
std::string join_typed_inputs(const std::string& name, const nb::dict& by_type, Options& options) {
  std::string joined;
  for (const auto& [key, value] : by_type) {
    const auto type = nb::cast<std::string>(key);
    const std::string path =
        nb::isinstance<Input>(value) ? std::format("{}['{}']", name, type) : nb::cast<std::string>(value);
    if (nb::isinstance<Input>(value)) options.inputs[path] = nb::cast<Input>(value);
    joined += std::format("{}{}={}", joined.empty() ? "" : "\n", type, path);
  }
  return joined;
}

}  // namespace

nb::list option_table() {
  nb::list table;
  Options::for_each([&](const OptionInfo& info, auto member) {
    table.append(nb::make_tuple(info.name, info.group, *(Options().*member), info.allowed, info.help));
  });
  return table;
}

Options to_options(const nb::dict& values) {
  Options options;
  for (const auto& entry : values) {
    const auto name = nb::cast<std::string>(entry.first);
    nb::object value = nb::borrow(entry.second);
    bool known = name == "edges" || name.starts_with("tables/");  // DATA itself
    if (nb::isinstance<nb::dict>(value)) {
      value = nb::cast(join_typed_inputs(name, nb::cast<nb::dict>(value), options));
    } else if (nb::isinstance<Input>(value)) {
      options.inputs[name] = nb::cast<Input>(value);
      value = nb::cast(name);
    }
    Options::for_each([&](const OptionInfo& info, auto member) {
      if (info.name == name) set(options.*member, info, value);
      known = known || info.name == name;
    });
    if (!known) throw nb::type_error(("there is no option '" + name + "'").c_str());
  }
  return options;
}

nb::dict to_dict(const Options& options) {
  nb::dict values;
  Options::for_each([&](const OptionInfo& info, auto member) {
    if ((options.*member).given()) values[nb::cast(info.name)] = *(options.*member);
  });
  return values;
}

void bind_input(nb::module_& module) {
  nb::class_<Input> input_class(module, "Input");
  bind_arrow_input(input_class);
  input_class.def(nb::init<>())
      .def("add_objects", add_objects)
      .def("get_numbers",
           [](const Input& input, std::size_t column) {
             std::vector<double> numbers = input.get_numbers(column);
             const std::size_t count = numbers.size();
             return to_array(std::move(numbers), {count});
           })
      .def("declare_text", [](Input& input) { input.declare_text(); })
      .def_static("dense",
                  [](const nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>& values) {
                    return Input::dense(static_cast<std::int64_t>(values.shape(0)),
                                        static_cast<std::int64_t>(values.shape(1)), span_of(values));
                  })
      .def_static("sparse", [](std::int64_t rows, std::int64_t columns, const Vector<std::int64_t>& row_of,
                               const Vector<std::int64_t>& column_of, const Vector<float>& values) {
        return Input::sparse(rows, columns, span_of(row_of), span_of(column_of), span_of(values));
      });
}

void bind_result_table(nb::module_& module) {
  nb::class_<SharedTable>(module, "ResultTable")
      .def("names",
           [](const SharedTable& table) {
             std::vector<std::string> names(table.value->columns.size());
             std::ranges::transform(table.value->columns, names.begin(), &ResultTable::Column::name);
             return names;
           })
      .def("column", column_of)
      .def("matrix", matrix_of)
      .def("positions",
           [](const SharedTable& table) { return to_array(table.value->positions(), {table.value->rows()}); })
      .def("write", write_table);
}

}  // namespace hiergraph::python
