#include "io/sqlite_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <ranges>

#include "core/error.h"
#include "table/dictionary_encoder.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

constexpr std::string_view kSqliteSignature{"SQLite format 3\0", 16};

using SqliteConnection = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;

// Returns a null connection only if memory is exhausted. Any other failure shows in the first statement.
SqliteConnection open_sqlite(const std::string& name, int flags) {
  constexpr int kBusyTimeoutMilliseconds = 5000;
  sqlite3* handle = nullptr;
  sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  if (handle == nullptr) throw std::bad_alloc();
  // The settings that SQLite recommends for a file of unknown origin.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_exec(handle, "PRAGMA cell_size_check = ON", nullptr, nullptr, nullptr);
  sqlite3_busy_timeout(handle, kBusyTimeoutMilliseconds);
  return {handle, sqlite3_close};
}

std::string quote_identifier(std::string name) {
  replace_all(name, "\"", "\"\"");
  return '"' + name + '"';
}

class SqliteStatement {
 public:
  // `source` names the database or table in messages. `parameter` is bound to "?", if `sql` has one.
  SqliteStatement(sqlite3* connection, std::string source, const std::string& sql,
                  const std::string& parameter = "")
      : connection_(connection), source_(std::move(source)) {
    sqlite3_stmt* handle = nullptr;
    if (sqlite3_prepare_v2(connection, sql.c_str(), -1, &handle, nullptr) != SQLITE_OK) throw_read_error();
    statement_.reset(handle);
    if (sqlite3_bind_parameter_count(handle) > 0)
      sqlite3_bind_text(handle, 1, parameter.c_str(), -1, SQLITE_TRANSIENT);
  }

  // Returns false after the last row.
  bool advance() {
    const int status = sqlite3_step(get_handle());
    if (status != SQLITE_ROW && status != SQLITE_DONE) throw_read_error();
    return status == SQLITE_ROW;
  }

  sqlite3_stmt* get_handle() const { return statement_.get(); }

  // NULL gives an empty string.
  std::string_view get_text(int column) const {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(get_handle(), column));
    return text == nullptr ? "" : std::string_view(text, sqlite3_column_bytes(get_handle(), column));
  }

 private:
  [[noreturn]] void throw_read_error() const {
    refuse("cannot read {}: {}", source_, sqlite3_errmsg(connection_));
  }

  sqlite3* connection_;
  std::string source_;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
};

// Any value of a column may have any type. The column is stored as integers, as floats or as text, whichever
// is the first to hold all its values exactly.
class SqliteColumnBuilder {
 public:
  void append_value(const SqliteStatement& statement, int column) {
    sqlite3_stmt* handle = statement.get_handle();
    const int type = sqlite3_column_type(handle, column);
    if (type == SQLITE_INTEGER) return append_integer(sqlite3_column_int64(handle, column));
    if (type == SQLITE_FLOAT) return append_float(sqlite3_column_double(handle, column));
    if (type != SQLITE_BLOB) return append_text(trim(statement.get_text(column)));
    // A short BLOB can be a key, such as a UUID.
    constexpr std::size_t kMaxKeyBytes = 64;
    const auto* data = static_cast<const unsigned char*>(sqlite3_column_blob(handle, column));
    const std::span bytes(data, sqlite3_column_bytes(handle, column));
    has_blobs_ = true;
    append_text(bytes.size() <= kMaxKeyBytes ? fmt::format("{:02x}", fmt::join(bytes, "")) : "");
  }

  bool has_blobs() const { return has_blobs_; }

  // Throws InputError unless all text is UTF-8.
  Cells finish() {
    if (storage_ == Storage::kFloats) return Cells(std::move(floats_));
    if (storage_ == Storage::kText) {
      TextColumnBuilder builder(text_.size());
      builder.append_rows(text_.size(), [&](Index row) { return text_[row]; });
      text_ = {};
      return builder.finish();
    }
    if (!std::ranges::all_of(integers_, [](std::int64_t value) { return value >= 0 && value <= INT32_MAX; }))
      return Cells(TypedValues{std::move(integers_)});
    return Cells(TypedValues{std::vector<std::int32_t>(std::from_range, std::exchange(integers_, {}))});
  }

 private:
  enum class Storage : std::uint8_t { kIntegers, kFloats, kText };

  static bool is_exact_float(std::int64_t value) {
    return value > -(std::int64_t{1} << 53) && value < std::int64_t{1} << 53;
  }

  void append_integer(std::int64_t value) {
    if (storage_ == Storage::kIntegers && !is_missing_value(value)) return integers_.push_back(value);
    if (storage_ == Storage::kFloats && is_exact_float(value))
      return floats_.push_back(static_cast<double>(value));
    append_text(fmt::to_string(value));
  }

  void append_float(double value) {
    if (storage_ == Storage::kIntegers && std::ranges::all_of(integers_, [](std::int64_t integer) {
          return is_missing_value(integer) || is_exact_float(integer);
        })) {
      floats_ = TypedValues{std::exchange(integers_, {})}.to_doubles();
      storage_ = Storage::kFloats;
    }
    if (storage_ == Storage::kFloats && std::abs(value) < kMaxMagnitude) return floats_.push_back(value);
    append_text(format_cell(value));
  }

  void append_text(std::string_view text) {
    if (text.empty() && storage_ == Storage::kIntegers) return integers_.push_back(kMissing<std::int64_t>);
    if (text.empty() && storage_ == Storage::kFloats) return floats_.push_back(kMissing<double>);
    if (storage_ != Storage::kText) {
      const TypedValues values = storage_ == Storage::kFloats ? TypedValues{std::exchange(floats_, {})}
                                                              : TypedValues{std::exchange(integers_, {})};
      text_ = Strings::generate(values.size(), [&](Index row) { return values.format_row(row); });
      storage_ = Storage::kText;
    }
    text_.push_back(text);
  }

  Storage storage_ = Storage::kIntegers;
  std::vector<std::int64_t> integers_;
  std::vector<double> floats_;
  Strings text_;
  bool has_blobs_ = false;
};

class SqliteReader {
 public:
  SqliteReader(SqliteConnection connection, std::string name, Reporter& reporter)
      : connection_(std::move(connection)), database_{std::move(name)}, reporter_(reporter) {}

  Database read_database(const TableFilter& is_selected) {
    prepare("BEGIN").advance();
    // The list leaves out the tables in which virtual tables keep their data.
    SqliteStatement names = prepare(
        "SELECT name, type <> 'table' FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' AND "
        "name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name");
    while (names.advance()) {
      const std::string name(names.get_text(0));
      if (is_selected(name, names.get_text(1) == "1"))
        database_.tables.push_back({.schema = {name}, .table = {database_.name + "/" + name}});
    }
    for (DatabaseTable& table : database_.tables) read_primary_key(table);
    for (DatabaseTable& table : database_.tables) read_foreign_keys(table);
    for (DatabaseTable& table : database_.tables) read_rows(table);
    return std::move(database_);
  }

 private:
  SqliteStatement prepare(const std::string& sql, const std::string& parameter = "") const {
    return {connection_.get(), database_.name, sql, parameter};
  }

  void read_primary_key(DatabaseTable& table) const {
    std::vector<std::string> columns;
    SqliteStatement statement =
        prepare("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", table.schema.name);
    while (statement.advance()) columns.emplace_back(statement.get_text(0));
    if (!columns.empty()) table.overrides.primary_key = format_key(columns);
  }

  bool has_column(const DatabaseTable& table, const std::string& name) const {
    SqliteStatement statement = prepare("SELECT name FROM pragma_table_xinfo(?)", table.schema.name);
    while (statement.advance()) {
      if (lower_case(statement.get_text(0)) == name) return true;
    }
    return false;
  }

  void read_foreign_keys(DatabaseTable& table) {
    struct Declaration {
      std::string table;
      std::vector<std::string> columns, referenced_columns;
    };
    std::map<std::string, Declaration> declarations;
    SqliteStatement statement =
        prepare(R"(SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq)",
                table.schema.name);
    while (statement.advance()) {
      Declaration& declaration = declarations[std::string(statement.get_text(0))];
      declaration.table = statement.get_text(1);
      declaration.columns.emplace_back(statement.get_text(2));
      if (!statement.get_text(3).empty()) declaration.referenced_columns.emplace_back(statement.get_text(3));
    }
    for (const Declaration& declaration : std::views::values(declarations)) {
      ForeignKey& key = table.overrides.foreign_keys.emplace_back(format_key(declaration.columns));
      DatabaseTable* parent = database_.find_table(declaration.table);
      if (parent == nullptr) continue;  // it is skipped, or was dropped
      database_.declares_foreign_keys = true;
      key.table = parent->schema.name;
      key.referenced_column = format_key(declaration.referenced_columns);
      const std::string name = lower_case(key.referenced_column);
      const bool names_rowid =
          (name == "rowid" || name == "oid" || name == "_rowid_") && !has_column(*parent, name);
      if (!names_rowid && (!name.empty() || parent->overrides.primary_key || declaration.columns.size() > 1))
        continue;
      key.referenced_column = kRowidColumn;
      tables_with_rowid_.insert(key.table);
    }
  }

  void read_rows(DatabaseTable& table) const {
    const bool adds_rowid = tables_with_rowid_.contains(table.schema.name);
    if (adds_rowid && !table.overrides.primary_key) table.overrides.primary_key = kRowidColumn;
    SqliteStatement statement(
        connection_.get(), table.table.name,
        fmt::format("SELECT {}* FROM {}", adds_rowid ? fmt::format("{0} AS {0}, ", kRowidColumn) : "",
                    quote_identifier(table.schema.name)));
    std::vector<SqliteColumnBuilder> builders(sqlite3_column_count(statement.get_handle()));
    for (Index row = 0; statement.advance(); ++row) {
      if (row % 1024 == 0) reporter_.poll_cancellation();
      for (int c = 0; c < std::ssize(builders); ++c) builders[c].append_value(statement, c);
    }
    for (int c = 0; c < std::ssize(builders); ++c) {
      Column& column = table.table.columns.emplace_back(sqlite3_column_name(statement.get_handle(), c));
      if (builders[c].has_blobs()) table.binary_columns.insert(column.name);
      try {
        column.cells = builders[c].finish();
      } catch (const InputError& error) {
        refuse("{}: the column {} {}; correct it", table.table.name, quote(column.name), error.what());
      }
    }
    share_integer_dictionary(table.table);
  }

  static constexpr const char* kRowidColumn = "_rowid_";

  SqliteConnection connection_;
  Database database_;
  Reporter& reporter_;
  std::set<std::string> tables_with_rowid_;  // which a foreign key references by their row ids
};

}  // namespace

bool has_sqlite_signature(std::string_view bytes) { return bytes.starts_with(kSqliteSignature); }

bool is_sqlite_file(const std::string& path) {
  std::string prefix(kSqliteSignature.size(), ' ');
  if (std::error_code error; std::filesystem::is_regular_file(path, error))
    std::ifstream(path, std::ios::binary).read(prefix.data(), std::ssize(prefix));
  return has_sqlite_signature(prefix);
}

Database read_sqlite_file(const std::string& path, const TableFilter& is_selected, Reporter& reporter) {
  // An absolute path is never taken for a URI or for ":memory:".
  SqliteConnection connection = open_sqlite(std::filesystem::absolute(path).string(), SQLITE_OPEN_READONLY);
  const int status = sqlite3_exec(connection.get(), "PRAGMA schema_version", nullptr, nullptr, nullptr);
  // In WAL mode even a reader creates files beside the database. Where it cannot, no log exists to be read.
  if (std::error_code error; (status == SQLITE_CANTOPEN || status == SQLITE_READONLY) &&
                             !std::filesystem::exists(path + "-wal", error) &&
                             !std::filesystem::exists(path + "-journal", error))
    return read_sqlite_image(read_file(path), is_selected, reporter);
  return SqliteReader(std::move(connection), path, reporter).read_database(is_selected);
}

Database read_sqlite_image(File file, const TableFilter& is_selected, Reporter& reporter) {
  // An image cannot be in WAL mode, which these two bytes of the header declare.
  constexpr std::size_t kVersionOffset = 18;
  if (file.bytes.size() > kVersionOffset + 1) file.bytes[kVersionOffset] = file.bytes[kVersionOffset + 1] = 1;
  SqliteConnection connection = open_sqlite(":memory:", SQLITE_OPEN_READWRITE);
  if (sqlite3_deserialize(connection.get(), "main", reinterpret_cast<unsigned char*>(file.bytes.data()),
                          std::ssize(file.bytes), std::ssize(file.bytes),
                          SQLITE_DESERIALIZE_READONLY) != SQLITE_OK)
    refuse("cannot read {}: {}", file.name, sqlite3_errmsg(connection.get()));
  return SqliteReader(std::move(connection), file.name, reporter).read_database(is_selected);
}

}  // namespace hiergraph
