#pragma once

#include <cstdint>
#include <vector>

#include "dataset/database/database.h"

// Which column of a table says when its rows were recorded.
namespace hiergraph {

// What the name of a column of times says about them.
enum class TimeMeaning : std::uint8_t {
  kAttribute,  // "birth_date", "due_date": known when the row is recorded, but not that time
  kUpdate,     // "updated_at", "last_login", "cancelled_on": written into an existing row
  kEvent,      // any other
  kCreation,   // "created_at", "signup_date", "timestamp", or "order_date" in "orders"
};

struct TimeCandidate {
  const Column* column;
  TimeMeaning meaning;
};

// Returns the columns of `table` that hold times and have no other role. They are dates, or numbers with a
// name such as "timestamp". `plain_time_name` is the column that `--time` names if that holds plain numbers,
// and otherwise empty. If it is "day", a name such as "signup_day" counts too.
std::vector<TimeCandidate> list_time_candidates(const Database& database, const DatabaseTable& table,
                                                const std::string& plain_time_name);

// Returns the candidate that dates the rows, or nullptr. Throws InputError if several could.
const Column* choose_time_column(const Database& database, const DatabaseTable& table,
                                 std::vector<TimeCandidate> candidates, DateOrder date_order);

// Returns the unit in which all `numbers` are times between 1973 and 2286, or else kNumber.
TimeUnit infer_epoch_unit(std::span<const double> numbers);

// Changes only times whose `unit` is a fraction of a second.
void convert_to_seconds(std::vector<double>& times, TimeUnit unit);

}  // namespace hiergraph
