#include "table/arrow_import.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/error.h"
#include "table/arrow_types.h"
#include "table/arrow_values.h"
#include "table/concatenation.h"
#include "table/dictionary_encoder.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

// Returns N of a format "w:N" or "+w:N".
Index parse_fixed_size(std::string_view format) {
  Index size = 0;
  std::from_chars(format.begin() + format.find(':') + 1, format.end(), size);
  return size;
}

template <class Offset>
std::string_view get_offset_string(const ArrowSlice& slice, Index row) {
  const auto begin = slice.get_value<Offset>(row), end = slice.get_value<Offset>(row + 1);
  return begin == end ? std::string_view() : std::string_view(slice.get_bytes(2) + begin, end - begin);
}

std::string_view get_view_string(const ArrowSlice& slice, Index row) {
  constexpr int kMaxInlineLength = 12;
  using View = std::array<std::int32_t, 4>;
  const auto [length, prefix, buffer, offset] = slice.get_value<View>(row);
  const char* inline_bytes = slice.get_bytes(1) + (slice.offset + row) * sizeof(View) + sizeof(length);
  return {length <= kMaxInlineLength ? inline_bytes : slice.get_bytes(2 + buffer) + offset,
          static_cast<std::size_t>(length)};
}

Cells import_slice(const ArrowSlice& slice);

// The result refers to `slice`.
TextGetter make_text_getter(const ArrowSlice& slice) {
  const auto skip_nulls = [&slice](auto get_text) -> TextGetter {
    if (!slice.has_nulls()) return get_text;
    return [&slice, get_text](Index row) { return slice.is_null(row) ? std::string_view() : get_text(row); };
  };
  const std::string_view format = slice.get_format();
  const ArrowKind kind = classify_arrow_type(slice.schema);
  if (kind == ArrowKind::kBoolean)
    return skip_nulls(
        [&slice](Index row) { return std::string_view(slice.get_bit(1, row) ? "True" : "False"); });
  if (kind != ArrowKind::kString) return [cells = import_slice(slice)](Index row) { return cells[row]; };
  if (format[0] == 'v') return skip_nulls([&slice](Index row) { return get_view_string(slice, row); });
  if (format == "u" || format == "z")
    return skip_nulls([&slice](Index row) { return get_offset_string<std::int32_t>(slice, row); });
  if (format == "U" || format == "Z")
    return skip_nulls([&slice](Index row) { return get_offset_string<std::int64_t>(slice, row); });
  return skip_nulls([&slice, size = parse_fixed_size(format)](Index row) {
    return std::string_view(slice.get_bytes(1) + (slice.offset + row) * size, size);
  });
}

Lists::Range get_list_range(const ArrowSlice& slice, Index row, Index fixed_size) {
  const std::string_view format = slice.get_format();
  if (format[1] == 'w') return {(slice.offset + row) * fixed_size, fixed_size};
  const auto get_integer = [&](Index i, int buffer) -> Index {
    return format.back() == 'L' ? slice.get_value<std::int64_t>(i, buffer)
                                : slice.get_value<std::int32_t>(i, buffer);
  };
  const Index begin = get_integer(row, 1);
  return {begin, format[1] == 'v' ? get_integer(row, 2) : get_integer(row + 1, 1) - begin};
}

// Imports only the span of the child array that the rows use.
Cells import_lists(const ArrowSlice& slice, bool is_label) {
  const Index fixed_size = parse_fixed_size(slice.get_format());
  Lists lists{.ranges = std::vector<Lists::Range>(slice.length), .elements = {}};
  Index first = slice.array.children[0]->length, last = 0;
  for (Index row = 0; row < slice.length; ++row) {
    if (slice.is_null(row)) continue;
    const auto [begin, length] = lists.ranges[row] = get_list_range(slice, row, fixed_size);
    if (length == 0) continue;
    first = std::min(first, begin);
    last = std::max(last, begin + length);
    lists.marks_single_numbers = lists.marks_single_numbers || (length > 1 && !is_label);
  }
  for (Lists::Range& range : lists.ranges) range.begin -= first;
  if (first < last) lists.elements = import_slice(slice.slice_child(0, first, last - first));
  return Cells(TypedValues{std::move(lists)});
}

class ColumnImporter {
 public:
  ColumnImporter(const ArrowSchema& schema, Index row_count, bool is_label)
      : kind_(classify_arrow_type(schema)), is_label_(is_label), text_(row_count) {}

  void append_chunk(const ArrowSlice& slice) {
    if (slice.length == 0) return;  // its buffers may be null
    if (kind_ == ArrowKind::kDictionary) {
      const ArrowSlice entries{*slice.schema.dictionary, *slice.array.dictionary};
      const TextGetter get_entry = make_text_getter(entries);
      text_.append_indices(read_dictionary_indices(slice), entries.length + 1, [&](Index entry) {
        return entry == entries.length ? std::string_view() : get_entry(entry);
      });
    } else if (kind_ == ArrowKind::kString || kind_ == ArrowKind::kBoolean) {
      text_.append_rows(slice.length, make_text_getter(slice));
    } else {
      pieces_.push_back(kind_ == ArrowKind::kList ? import_lists(slice, is_label_)
                                                  : convert_fixed_width(slice));
    }
  }

  Cells finish() { return pieces_.empty() ? text_.finish() : concatenate_cells(std::move(pieces_)); }

 private:
  ArrowKind kind_;
  bool is_label_;
  TextColumnBuilder text_;
  std::vector<Cells> pieces_;
};

Cells import_slice(const ArrowSlice& slice) {
  ColumnImporter importer(slice.schema, slice.length, false);
  importer.append_chunk(slice);
  return importer.finish();
}

// Puts the column's name before the messages of `make_cells`.
Column make_named_column(const std::string& name, const std::function<Cells()>& make_cells) {
  try {
    if (find_invalid_utf8(name) != std::string_view::npos) refuse("has a name that is not UTF-8 text");
    return {name, make_cells()};
  } catch (const InputError& error) {
    refuse("the column {} {}", quote(name), error.what());
  }
}

}  // namespace

Column import_arrow_column(const std::string& name, const ArrowSchema& schema, Index row_count,
                           const std::function<void(const ChunkConsumer&)>& for_each_chunk) {
  Column column = make_named_column(name, [&] {
    if (const ArrowSchema& values = get_value_schema(schema);
        classify_arrow_type(values) == ArrowKind::kUnsupported)
      refuse("has the unsupported Arrow type {}; convert it to numbers, text, times or lists, or drop it",
             get_arrow_type_name(values));
    if (row_count > INT32_MAX) refuse("has more rows than the limit of {}", with_commas(INT32_MAX));
    ColumnImporter importer(schema, row_count, name == "label");
    for_each_chunk([&](const ArrowSlice& slice) { importer.append_chunk(slice); });
    return importer.finish();
  });
  const ArrowKind kind = classify_arrow_type(schema);
  column.declared_text = kind == ArrowKind::kString || kind == ArrowKind::kDictionary;
  return column;
}

Column import_text_column(const std::string& name, std::span<const std::string_view> values) {
  return make_named_column(name, [&] {
    TextColumnBuilder builder(std::ssize(values));
    builder.append_rows(std::ssize(values), [&](Index row) { return values[row]; });
    return builder.finish();
  });
}

}  // namespace hiergraph
