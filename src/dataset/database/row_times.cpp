#include "dataset/database/row_times.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "dataset/database/time_columns.h"
#include "dataset/node_types.h"
#include "table/numbers.h"
#include "table/times.h"

namespace hiergraph {
namespace {

bool has_any_time(std::span<const double> times) {
  return std::ranges::any_of(times, [](double time) { return !std::isnan(time); });
}

class RowTimeResolver {
 public:
  RowTimeResolver(Database& database, const ReadConfig& config, Reporter& reporter)
      : database_(database), config_(config), reporter_(reporter), date_order_(*config.date_order) {}

  void resolve(bool is_time_name_required) {
    choose_columns(is_time_name_required);
    if (!config_.time.given()) return;
    read_columns();
    unify_units();
    std::vector<char> is_visited(database_.tables.size());
    for (DatabaseTable& table : database_.tables) inherit_times(table, is_visited);
    for (DatabaseTable& table : database_.tables) {
      if (!database_.has_fixed_columns(table)) ignore_later_columns(table);
      report_untimed_rows(table);
    }
  }

 private:
  DateOrder get_date_order(const DatabaseTable& table) const {
    return config_.date_order.given() || table.overrides.date_order == DateOrder::kInferred
               ? *config_.date_order
               : table.overrides.date_order;
  }

  void choose_columns(bool is_time_name_required) {
    const std::vector<TableColumn> named = database_.find_columns(*config_.time);
    if (is_time_name_required && named.empty()) {
      refuse(
          "--time names the column {}, but none of the tables of {} has it; 'hiergraph inspect' lists their "
          "columns",
          quote(*config_.time), database_.name);
    }
    const bool has_plain_times = std::ranges::any_of(named, [](const TableColumn& found) {
      return !DateColumn::is_likely(*found.column) && found.table->table.rows() > 0 &&
             infer_epoch_unit(NumberColumn(found.table->table, *found.column).values) == TimeUnit::kNumber;
    });
    if (has_plain_times) plain_time_name_ = named[0].column->name;
    for (DatabaseTable& table : database_.tables) {
      const auto own = std::ranges::find(named, &table, &TableColumn::table);
      const Column* column = nullptr;
      if (const std::optional<std::string>& given = table.overrides.time_column) {
        column = given->empty() || !config_.time.given() ? table.table.find(*given)
                                                         : &table.table.require(*given, "the schema");
      } else if (own != named.end() && !table.ignored_columns.contains(own->column->name)) {
        column = own->column;
      } else if (!table.overrides.time_keys || table.overrides.time_keys->empty()) {
        column = infer_column(table);
      }
      if (column != nullptr) table.schema.time_column = column->name;
    }
    if (config_.time.given() && std::ranges::all_of(database_.tables, [](const DatabaseTable& table) {
          return table.schema.time_column.empty();
        }))
      refuse("--time {}: no table of {} has a time column; name them with --schema", quote(*config_.time),
             database_.name);
  }

  // Without `--time` the result is only shown, so an ambiguity is no error.
  const Column* infer_column(const DatabaseTable& table) const try {
    return choose_time_column(database_, table, list_time_candidates(database_, table, plain_time_name_),
                              get_date_order(table));
  } catch (const InputError&) {
    if (config_.time.given()) throw;
    return nullptr;
  }

  // A table whose dates could have the day or the month first takes the order of another table.
  void read_columns() {
    std::vector<DatabaseTable*> failed;
    for (DatabaseTable& table : database_.tables) {
      if (table.schema.time_column.empty()) continue;
      try {
        read_column(table, get_date_order(table));
      } catch (const InputError&) {
        failed.push_back(&table);
      }
    }
    for (DatabaseTable* table : failed)
      read_column(*table,
                  get_date_order(*table) == DateOrder::kInferred ? date_order_ : get_date_order(*table));
  }

  void read_column(DatabaseTable& table, DateOrder order) {
    const Column& column = *table.table.find(table.schema.time_column);
    table.schema.date_order = table.overrides.date_order;
    if (!DateColumn::is_likely(column)) {
      table.times = read_times(table.table, column, order);
      return;
    }
    DateColumn dates(table.table, column, order);
    dates.refuse_words(table.table, column, "");
    if (zone_table_ != nullptr && dates.unknown_zone != unknown_zone_) {
      refuse(
          "{} and {} have different time zones, and {} is unknown or ambiguous; write it as an offset such "
          "as +05:30",
          zone_table_->table.name, table.table.name, quote(std::max(unknown_zone_, dates.unknown_zone)));
    }
    zone_table_ = &table;
    unknown_zone_ = dates.unknown_zone;
    if (dates.order != DateOrder::kInferred) date_order_ = table.schema.date_order = dates.order;
    table.schema.time_unit = TimeUnit::kDate;
    table.times = std::move(dates.seconds);
  }

  // Numbers stay as they are if all tables have them in one unit.
  void unify_units() {
    std::vector<DatabaseTable*> timed;
    for (DatabaseTable& table : database_.tables) {
      TimeUnit& unit = table.schema.time_unit;
      const std::optional<TimeUnit> given = table.overrides.time_unit;
      if (!has_any_time(table.times)) {
        unit = table.schema.time_column.empty() ? unit : given.value_or(unit);
        continue;
      }
      if (given && (*given == TimeUnit::kNumber) && unit == TimeUnit::kDate)
        refuse("{}: the column {} holds dates, but the schema has plain numbers as times", table.table.name,
               quote(table.schema.time_column));
      if (unit != TimeUnit::kDate)
        unit = given && *given != TimeUnit::kDate ? *given : infer_epoch_unit(table.times);
      if (given == TimeUnit::kDate && unit == TimeUnit::kNumber)
        refuse("{}: the column {} holds plain numbers, but the schema has dates as times", table.table.name,
               quote(table.schema.time_column));
      timed.push_back(&table);
    }
    const bool keeps_numbers = std::ranges::all_of(timed, [&](const DatabaseTable* table) {
      const TimeUnit unit = table->schema.time_unit;
      return unit != TimeUnit::kDate && unit == timed[0]->schema.time_unit &&
             table->overrides.time_unit.value_or(TimeUnit::kNumber) == TimeUnit::kNumber;
    });
    for (DatabaseTable* table : timed) {
      if (keeps_numbers) table->schema.time_unit = TimeUnit::kNumber;
      if (!keeps_numbers && table->schema.time_unit == TimeUnit::kNumber)
        throw_mixed_units_error(*table, timed);
      convert_to_seconds(table->times, table->schema.time_unit);
    }
    has_dates_ = !keeps_numbers;
    for (DatabaseTable& table : database_.tables) {
      if (has_dates_ && !table.schema.time_column.empty() && table.schema.time_unit == TimeUnit::kNumber)
        table.schema.time_unit = TimeUnit::kDate;  // of an empty table
    }
  }

  [[noreturn]] static void throw_mixed_units_error(const DatabaseTable& table,
                                                   std::span<DatabaseTable* const> timed) {
    const DatabaseTable* other = std::ranges::max(
        timed, {}, [](const DatabaseTable* candidate) { return candidate->schema.time_unit; });
    refuse(
        "{}: the time column {} holds plain numbers, but {} holds dates or epoch times; write all times on "
        "one scale, or give the table's time_column or time_unit with --schema",
        table.table.name, quote(table.schema.time_column),
        quote(qualify_column(other->schema.name, other->schema.time_column)));
  }

  // Returns whether a chain of foreign keys leads from the table `start` to the table `end`.
  bool has_reference_path(Index start, Index end) const {
    std::vector<Index> reached{start};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const References& references : database_.tables[reached[i]].references) {
        if (!std::ranges::contains(reached, references.table)) reached.push_back(references.table);
      }
    }
    return std::ranges::contains(reached, end);
  }

  double get_parent_time(const References& references, Index row) const {
    const std::vector<double>& times = database_.tables[references.table].times;
    return references.rows[row] < 0 || times.empty() ? NAN : times[references.rows[row]];
  }

  // Returns the indices of the foreign keys that date the rows of a table without a time column: of its keys
  // to tables with times, those that lead to the latest row at least once.
  std::vector<Index> infer_time_keys(const DatabaseTable& table) const {
    std::vector<Index> keys;
    for (const auto [key, references] : std::views::enumerate(table.references)) {
      const TableSchema& parent = database_.tables[references.table].schema;
      if ((!parent.time_column.empty() || !parent.time_keys.empty()) &&
          !has_reference_path(references.table, &table - database_.tables.data()))
        keys.push_back(key);
    }
    std::vector<Index> latest_keys = keys;
    std::erase_if(latest_keys, [&](Index key) {
      return std::ranges::none_of(std::views::iota(Index{0}, table.table.rows()), [&](Index row) {
        const double time = get_parent_time(table.references[key], row);
        return !std::isnan(time) && std::ranges::all_of(keys, [&](Index other) {
          const References& references = table.references[other];
          return other == key ||
                 (references.rows[row] != kDangling && !(get_parent_time(references, row) >= time));
        });
      });
    });
    return latest_keys.empty() ? keys : latest_keys;
  }

  void inherit_times(DatabaseTable& table, std::vector<char>& is_visited) {
    if (std::exchange(is_visited[&table - database_.tables.data()], 1) != 0 ||
        !table.schema.time_column.empty())
      return;
    for (const References& references : table.references)
      inherit_times(database_.tables[references.table], is_visited);
    const std::vector<ForeignKey>& foreign_keys = table.schema.foreign_keys;
    std::vector<Index> keys = table.overrides.time_keys ? std::vector<Index>() : infer_time_keys(table);
    for (const std::string& name : table.overrides.time_keys.value_or(std::vector<std::string>())) {
      const auto found = std::ranges::find(foreign_keys, table.resolve_key(name), &ForeignKey::column);
      if (found == foreign_keys.end())
        refuse("{}: the schema takes its times from {}, which is no foreign key", table.table.name,
               quote(name));
      keys.push_back(found - foreign_keys.begin());
    }
    std::vector<double> times(table.table.rows(), NAN);
    std::vector<char> is_detached(times.size());
    for (const Index key : keys) {
      table.schema.time_keys.push_back(foreign_keys[key].column);
      const References& references = table.references[key];
      for (const auto [row, parent_row] : std::views::enumerate(references.rows)) {
        times[row] = std::fmax(times[row], get_parent_time(references, row));
        if (parent_row == kDangling ||
            (parent_row != kNone && database_.tables[references.table].is_detached(parent_row)))
          is_detached[row] = 1;
      }
    }
    for (auto&& [time, detached] : std::views::zip(times, is_detached)) time = detached != 0 ? NAN : time;
    table.times = std::move(times);
    table.detached_mask = std::move(is_detached);
  }

  // A row is visible from its time on, so a later time in it would reveal the future.
  void ignore_later_columns(DatabaseTable& table) {
    std::vector<std::string> names;
    for (const auto [column, meaning] : list_time_candidates(database_, table, plain_time_name_)) {
      if (meaning == TimeMeaning::kAttribute || column->name == table.schema.time_column ||
          table.key_columns.contains(column->name) || table.typed_columns.contains(column->name) ||
          (meaning != TimeMeaning::kUpdate && !has_later_time(table, *column)))
        continue;
      table.ignore_column(*column);
      names.push_back(column->name);
    }
    if (names.empty()) return;
    reporter_.notice(
        "{}: the times in {} can be later than their rows, so they are not features; --dates keeps a column "
        "that is known in advance",
        table.table.name, format_values(names));
  }

  bool has_later_time(const DatabaseTable& table, const Column& column) const {
    const bool holds_dates = DateColumn::is_likely(column);
    if (holds_dates && !has_dates_) return true;
    std::vector<double> times = holds_dates ? DateColumn(table.table, column, date_order_).seconds
                                            : NumberColumn(table.table, column).values;
    if (!holds_dates && has_dates_) convert_to_seconds(times, infer_epoch_unit(times));
    const bool is_untimed = !has_any_time(table.times);
    return !std::ranges::equal(times, table.times, [&](double time, double row_time) {
      return is_untimed ? std::isnan(time) : !(time > row_time);
    });
  }

  void report_untimed_rows(DatabaseTable& table) const {
    TableSchema& schema = table.schema;
    schema.untimed_row_count =
        std::ranges::count_if(table.times, [](double time) { return std::isnan(time); });
    if (schema.untimed_row_count == 0 || (schema.time_column.empty() && schema.time_keys.empty())) return;
    const Index unknown_count = std::ranges::count(table.detached_mask, 1);
    if (unknown_count > 0) {
      reporter_.notice(
          "{}: the references of {} are left out, since the row that would give the time is missing",
          table.table.name, counted(unknown_count, "row"));
    }
    if (schema.untimed_row_count > unknown_count) {
      reporter_.notice("{}: {} of {} have no time, and are visible at every time", table.table.name,
                       with_commas(schema.untimed_row_count - unknown_count),
                       counted(table.table.rows(), "row"));
    }
  }

  Database& database_;
  const ReadConfig& config_;
  Reporter& reporter_;
  DateOrder date_order_;  // of the last table that had one
  std::string plain_time_name_;
  bool has_dates_ = false;
  const DatabaseTable* zone_table_ = nullptr;  // the last one that had dates
  std::string unknown_zone_;
};

}  // namespace

void resolve_row_times(Database& database, const ReadConfig& config, bool is_time_name_required,
                       Reporter& reporter) {
  RowTimeResolver(database, config, reporter).resolve(is_time_name_required);
}

}  // namespace hiergraph
