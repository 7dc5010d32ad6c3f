#include "io/loading/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <system_error>
#include <unordered_map>

#include "core/error.h"
#include "core/parallel.h"
#include "io/formats/feature_file.h"
#include "table/arrow_import.h"
#include "table/arrow_types.h"
#include "table/dictionary_encoder.h"
#include "table/numbers.h"
#include "table/pandas_index.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

// Copies of an Input share their content until one of them changes.
void make_unshared(std::shared_ptr<Input::Content>& content) {
  if (content.use_count() > 1) content = std::make_shared<Input::Content>(*content);
}

template <class Number>
Input& add_numbers(Input& input, const std::string& name, const char* format,
                   std::span<const Number> values) {
  std::array<const void*, 2> buffers{nullptr, values.data()};
  ArrowSchema schema{};
  schema.format = format;
  ArrowArray array{};
  array.length = std::ssize(values);
  array.n_buffers = buffers.size();
  array.buffers = buffers.data();
  return input.add(name, schema, array);
}

Input::ColumnInfo describe_type(const ArrowSchema& schema) {
  const ArrowKind kind = classify_arrow_type(schema);
  return {"", get_value_schema(schema).format, kind == ArrowKind::kList, kind == ArrowKind::kDictionary};
}

// Imports the `field` of struct chunks, or the chunks themselves if it is kNone.
Column import_field(const std::string& name, const ArrowSchema& schema, Index field,
                    std::span<const ArrowArray> chunks) {
  Index row_count = 0;
  for (const ArrowArray& chunk : chunks) row_count += chunk.length;
  return import_arrow_column(
      name, field == kNone ? schema : *schema.children[field], row_count, [&](const ChunkConsumer& consume) {
        for (const ArrowArray& chunk : chunks) {
          const ArrowSlice rows{schema, chunk};
          ArrowSlice slice = field == kNone ? rows : rows.slice_child(field, rows.offset, rows.length);
          slice.parent = field == kNone ? nullptr : &rows;
          consume(slice);
        }
      });
}

void import_chunks(const ArrowSchema& schema, std::span<const ArrowArray> chunks, Input::Content& content) {
  if (std::string_view(schema.format) != "+s")
    return content.add_column(import_field(get_field_name(schema), schema, kNone, chunks),
                              describe_type(schema));
  const std::span fields(schema.children, schema.n_children);
  Table table{.columns = std::vector<Column>(fields.size())};
  with_threads(0, [&] {
    parallel_for(std::ssize(fields), [&](Index c) {
      table.columns[c] = import_field(get_field_name(*fields[c]), schema, c, chunks);
    });
  });
  std::unordered_map<std::string, Input::ColumnInfo> infos;
  for (const ArrowSchema* field : fields) infos[get_field_name(*field)] = describe_type(*field);
  const std::size_t level_count = restore_pandas_index(table, schema);
  for (Column& column : table.columns) {
    // A range index has no field.
    Input::ColumnInfo info = infos.try_emplace(column.name, "", "l").first->second;
    info.is_index = content.column_infos.size() < level_count;
    content.add_column(std::move(column), std::move(info));
  }
}

void check_stream_status(ArrowArrayStream& stream, int status) {
  if (status == 0) return;
  const char* message = stream.get_last_error(&stream);
  refuse("cannot read the Arrow stream: {}",
         message != nullptr ? message : std::generic_category().message(status));
}

void check_finite(std::span<const float> values) {
  const auto found = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (found != values.end())
    refuse("value number {} of the matrix is {}; replace what is not finite, as numpy.nan_to_num does",
           found - values.begin() + 1, *found);
}

// pandas, Polars, PyArrow and DuckDB number the columns of a table that has no header.
bool has_placeholder_names(std::span<const Column> columns) {
  const auto is_numbered = [&](std::string_view stem, std::size_t number) {
    return std::ranges::all_of(
        columns, [&](const Column& column) { return column.name == fmt::format("{}{}", stem, number++); });
  };
  return !columns.empty() &&
         std::ranges::any_of(std::array{"", "column_", "column", "f"}, [&](std::string_view stem) {
           return is_numbered(stem, 0) || is_numbered(stem, 1);
         });
}

}  // namespace

Input::Input() : content_(std::make_shared<Content>()) {}

Input Input::from_arrow(ArrowArrayStream& stream) {
  ArrowOwner<ArrowSchema> schema;
  check_stream_status(stream, stream.get_schema(&stream, &schema.value));
  std::vector<ArrowOwner<ArrowArray>> owners;
  std::vector<ArrowArray> chunks;
  while (true) {
    ArrowArray& chunk = owners.emplace_back().value;
    check_stream_status(stream, stream.get_next(&stream, &chunk));
    if (chunk.release == nullptr) break;
    chunks.push_back(chunk);
  }
  Input input;
  import_chunks(schema.value, chunks, *input.content_);
  return input;
}

Input Input::from_arrow(const ArrowSchema& schema, const ArrowArray& array) {
  Input input;
  import_chunks(schema, {&array, 1}, *input.content_);
  return input;
}

Input& Input::add(const std::string& name, std::span<const std::string_view> values) {
  make_unshared(content_);
  content_->add_column(import_text_column(name, values), {"", "u"});
  return *this;
}

Input& Input::add(const std::string& name, std::span<const std::int64_t> values) {
  return add_numbers(*this, name, "l", values);
}

Input& Input::add(const std::string& name, std::span<const double> values) {
  return add_numbers(*this, name, "g", values);
}

Input& Input::add(const std::string& name, std::span<const float> values) {
  return add_numbers(*this, name, "f", values);
}

Input& Input::add(const std::string& name, const ArrowSchema& schema, const ArrowArray& array) {
  make_unshared(content_);
  content_->add_column(import_field(name, schema, kNone, {&array, 1}), describe_type(schema));
  return *this;
}

Input& Input::add(const std::string& name, const Input& table, std::size_t column) {
  make_unshared(content_);
  Column copy = table.content_->table.columns.at(column);
  copy.name = name;
  content_->add_column(std::move(copy), table.content_->column_infos[column]);
  return *this;
}

Input& Input::declare_text() {
  if (content_->table.columns.empty()) refuse("Input::declare_text() requires a column; call add() first");
  make_unshared(content_);
  content_->table.columns.back().declared_text = true;
  return *this;
}

std::int64_t Input::get_row_count() const {
  return std::max(content_->table.rows(), row_count(content_->matrix));
}

std::vector<Input::ColumnInfo> Input::describe_columns() const { return content_->column_infos; }

std::vector<std::string> Input::get_text(std::size_t column) const {
  const Cells& cells = content_->table.columns.at(column).cells;
  const TypedValues* typed = cells.get_typed_values();
  std::vector<std::string> texts(cells.size());
  for (Index row = 0; row < cells.size(); ++row)
    texts[row] = typed != nullptr ? typed->format_row(row) : std::string(cells[row]);
  return texts;
}

std::vector<double> Input::get_numbers(std::size_t column) const {
  const Cells& cells = content_->table.columns.at(column).cells;
  if (cells.holds_numbers()) return cells.to_numbers();
  std::vector<double> numbers;
  with_threads(1, [&] {
    for (const Cells& element : split_vectors(cells)) numbers.append_range(element.to_numbers());
  });
  return numbers;
}

Input Input::dense(std::int64_t rows, std::int64_t columns, std::span<const float> values) {
  if (rows <= 0 || columns <= 0 || std::ssize(values) % rows != 0 || std::ssize(values) / rows != columns)
    refuse(
        "a matrix needs a row for each node and a column for each feature, and this one is {} x {} with {}",
        rows, columns, counted(std::ssize(values), "value"));
  check_finite(values);
  Input input;
  Matrix& matrix = input.content_->matrix.emplace<Matrix>(rows, columns);
  for (Index row = 0; row < rows; ++row)
    std::ranges::copy(values.subspan(row * columns, columns), matrix[row]);
  return input;
}

Input Input::sparse(std::int64_t rows, std::int64_t columns, std::span<const std::int64_t> row_of,
                    std::span<const std::int64_t> column_of, std::span<const float> values) {
  check_finite(values);
  Input input;
  const SparseEntries entries{
      {row_of.begin(), row_of.end()}, {column_of.begin(), column_of.end()}, {values.begin(), values.end()}};
  input.content_->matrix = entries.to_matrix("the matrix", rows, columns);
  return input;
}

void Input::Content::add_column(Column column, ColumnInfo info) {
  if (!table.columns.empty() && column.cells.size() != table.rows())
    refuse("the column {} has {}, and {} has {}", quote(column.name), counted(column.cells.size(), "value"),
           quote(table.columns[0].name), table.rows());
  if (!names.insert(column.name).second && !column.name.empty())
    refuse("two columns are named {}; rename one", quote(column.name));
  info.name = column.name;
  column_infos.push_back(std::move(info));
  table.columns.push_back(std::move(column));
}

Table Input::Content::to_table(const std::string& name) const {
  if (column_count(matrix) > 0) refuse("{} is a matrix, where a table is needed", name);
  Table result{name, std::vector<Column>(table.columns.size())};
  parallel_for(std::ssize(result.columns), [&](Index c) {
    result.columns[c] = table.columns[c];
    trim_cells(result.columns[c].cells);
  });
  return result;
}

Table Input::Content::to_edge_table(const std::string& name) const {
  return prepare_edge_frame(to_table(name));
}

Table prepare_edge_frame(Table table) {
  if (has_placeholder_names(table.columns)) table.header = Header::kAbsent;
  share_integer_dictionary(table);
  return table;
}

Table drop_row_index(Table table) {
  if (table.columns.size() < 3 || !table.columns[0].name.empty()) return table;
  if (has_placeholder_names(std::span(table.columns).subspan(1))) table.header = Header::kAbsent;
  if (table.header == Header::kAbsent || table.rows() == 0 || parse_number(table.columns[0].cells[0]))
    table.columns.erase(table.columns.begin());
  return table;
}

FeatureMatrix Input::Content::to_matrix(const std::string& name) const {
  return table.columns.empty() ? matrix : matrix_of(to_table(name));
}

}  // namespace hiergraph
