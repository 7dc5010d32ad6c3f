#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/reporter.h"
#include "dataset/database/database.h"
#include "io/files.h"

// Reads the tables of a SQLite database, with their declared keys as overrides. It never writes to it.
namespace hiergraph {

// Returns whether to read the table or view with this name.
using TableFilter = std::function<bool(const std::string& name, bool is_view)>;

bool has_sqlite_signature(std::string_view bytes);
// Returns whether `path` is a regular file with that signature.
bool is_sqlite_file(const std::string& path);

// Reads one consistent state of the file, with what its write-ahead log holds.
Database read_sqlite_file(const std::string& path, const TableFilter& is_selected, Reporter& reporter);
// Reads a database that is in memory, as after decompression.
Database read_sqlite_image(File file, const TableFilter& is_selected, Reporter& reporter);

}  // namespace hiergraph
