#include "table/table_sample.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include "core/parallel.h"
#include "core/random.h"
#include "core/sparse.h"

namespace hiergraph {
namespace {

constexpr std::size_t kMaxSampleRows = 20'000;

// Keeps the rows with the smallest distinct hashes.
struct BottomRows {
  using Entry = std::pair<std::uint64_t, Index>;  // hash, row

  std::vector<Entry> entries;
  std::uint64_t threshold = std::numeric_limits<std::uint64_t>::max();

  void add_entry(Entry entry) {
    if (entry.first >= threshold) return;
    entries.push_back(entry);
    if (entries.size() == 2 * kMaxSampleRows) prune_entries();
  }

  void prune_entries() {
    std::ranges::sort(entries);
    entries.erase(std::ranges::unique(entries, {}, &Entry::first).begin(), entries.end());
    if (entries.size() < kMaxSampleRows) return;
    entries.resize(kMaxSampleRows);
    threshold = entries.back().first;
  }
};

std::uint64_t hash_cell(std::string_view cell) { return std::hash<std::string_view>()(cell); }

// Hashes each entry of the columns' dictionaries once, in place of each row's text.
std::map<const Strings*, std::vector<std::uint64_t>> hash_dictionaries(
    std::span<const Column* const> columns) {
  std::map<const Strings*, std::vector<std::uint64_t>> hashes_of;
  for (const Column* column : columns) {
    const Strings* dictionary = column->cells.dictionary();
    if (dictionary == nullptr || hashes_of.contains(dictionary)) continue;
    hashes_of[dictionary].append_range(std::views::transform(*dictionary, hash_cell));
  }
  return hashes_of;
}

std::vector<NodeId> choose_rows(Index row_count, std::span<const Column* const> columns) {
  if (std::cmp_less_equal(row_count, kMaxSampleRows)) return sequence(row_count);
  std::vector<BottomRows> of_thread(thread_count());
  const auto hashes_of = hash_dictionaries(columns);
  parallel_ranges(row_count, 1 << 14, [&](Index begin, Index end) {
    std::vector<std::uint64_t> row_hashes(end - begin);
    for (const Column* column : columns) {
      const Cells& cells = column->cells;
      const std::uint64_t* code_hashes =
          cells.dictionary() != nullptr ? hashes_of.at(cells.dictionary()).data() : nullptr;
      for (Index row = begin; row < end; ++row) {
        std::uint64_t& hash = row_hashes[row - begin];
        hash = scramble(hash +
                        (code_hashes != nullptr ? code_hashes[cells.codes()[row]] : hash_cell(cells[row])));
      }
    }
    BottomRows& bottom = of_thread[thread_index()];
    for (Index row = begin; row < end; ++row) bottom.add_entry({row_hashes[row - begin], row});
  });
  BottomRows merged;
  for (const BottomRows& bottom : of_thread) merged.entries.append_range(bottom.entries);
  merged.prune_entries();
  return {std::from_range, std::views::values(merged.entries)};
}

}  // namespace

Table sample_rows(const Table& table, std::span<const Column* const> columns) {
  const std::vector<NodeId> rows = choose_rows(table.rows(), columns);
  Table sample{table.name, {}, table.header, table.delimiter};
  for (const Column* column : columns)
    sample.columns.push_back({column->name, column->cells.select_rows(rows)});
  return sample;
}

}  // namespace hiergraph
