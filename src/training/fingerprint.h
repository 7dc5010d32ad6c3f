#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/config.h"

namespace hiergraph {

struct Dataset;

// Continues a hash. It tells accidents apart, and is no defence against forgery.
std::uint64_t hash_bytes(std::uint64_t hash, std::string_view bytes);

// What decides a result, by name: options under their flags, and hashes of the parts of the data.
using Fingerprint = std::map<std::string, std::string>;

// The options that were given, without threads, memory and paths.
Fingerprint fingerprint(const Config& config);

// The same with the version, the task, the number of ranks, and the content of the data and of other inputs.
Fingerprint fingerprint(const std::string& task, const Dataset& data, const Config& config);

// A line for each entry.
std::string to_lines(const Fingerprint& fingerprint);
Fingerprint from_lines(std::string_view lines);

// "other edges; --width 8, not 16", said of `theirs`. Empty if they are equal.
std::string differences(const Fingerprint& theirs, const Fingerprint& ours);

// Refuses, on every rank, if any has another fingerprint than rank 0.
void check_same_on_all(Ranks& ranks, const Fingerprint& own);

}  // namespace hiergraph
