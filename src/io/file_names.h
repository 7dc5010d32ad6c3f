#pragma once

#include <string>
#include <string_view>
#include <vector>

// What the name of an input file tells about its contents.
namespace hiergraph {

// In lower case, without ".gz" and the like.
std::string unpacked_name(const std::string& name);

// Whether `unpacked_name(name)` ends with one of `extensions`, which are separated by '|'.
bool has_extension(const std::string& name, std::string_view extensions);

// Whether `name` is STEM.*: "data/Edges.csv.gz" has the stem "edges".
bool has_stem(const std::string& name, std::string_view stem);

// Whether `name` is STEM and a number, as in "edges-1.csv", "edges.part2.csv" or "edges.csv.001".
bool has_numbered_stem(const std::string& name, std::string_view stem);

// Whether `name` is one that Spark, Hive, Dask or DuckDB give to a part file.
bool is_part_file_name(const std::string& name);

// Whether the file is in a directory "NAME=VALUE".
bool is_hive_partition(const std::string& name);

// Whether all `names` are those of part files or Hive partitions, or differ only in a number or date.
bool are_part_names(const std::vector<std::string>& names);

// Throws if there are several `names` that are not those of parts, such as "train.csv" and "test.csv".
void check_part_names(const std::vector<std::string>& names);

// Whether `name` is a README, a licence, a backup or a job marker such as "_SUCCESS".
bool is_auxiliary_file(const std::string& name);

// Whether `name` has no extension or that of a table, and is not auxiliary.
bool is_table_file(const std::string& name);

// The same, for tables, graph files, arrays and archives.
bool is_data_file(const std::string& name);

// Natural order, in which "part-2" precedes "part-10".
bool is_naturally_before(const std::string& a, const std::string& b);

}  // namespace hiergraph
