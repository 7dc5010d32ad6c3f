#include "io/table_sample.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "io/file_names.h"
#include "io/records.h"
#include "io/table_rows.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

constexpr std::size_t kSampleRows = 200, kSampleBytes = 4 << 20;

bool has_known_header(const TableSample& sample, const TableHints& hints) {
  const auto is_header = [&](const SampleRow& row) {
    return row.fields.size() > 1 && hints.is_header(row.fields) &&
           (sample.delimiter != kWhitespace || std::ssize(row.fields) == sample.column_count);
  };
  return sample.fraction >= 0.5 &&
         std::ranges::any_of(std::span(sample.rows).first(std::min(sample.rows.size(), kMaxTitleRows)),
                             is_header);
}

// Whether the first two fields of most rows contain the same punctuation, as ids of one form do. This tells
// that "a|1,b|2" is delimited by the comma.
bool has_uniform_ids(const TableSample& sample) {
  const auto get_punctuation = [](std::string field) {
    if (looks_numeric(field)) return std::string();
    std::erase_if(field, [](char character) { return !std::string_view(",;|").contains(character); });
    return field;
  };
  return 2 * std::ranges::count_if(sample.rows,
                                   [&](const SampleRow& row) {
                                     return row.fields.size() > 1 &&
                                            get_punctuation(row.fields[0]) == get_punctuation(row.fields[1]);
                                   }) >
         std::ssize(sample.rows);
}

// A comma before a space, as in "Smith, J;7", is more likely to be text than another delimiter is.
bool is_followed_by_space(const TableSample& sample) {
  return !sample.rows.empty() && sample.rows.back().text.contains(std::string{sample.delimiter, ' '});
}

bool prefers_whitespace(const TableSample& spaced, const TableSample& best, const TableHints& hints) {
  if (spaced.fraction < 0.5 || spaced.fraction <= best.fraction) return false;
  if (best.fraction < 0.3) return true;
  if (best.delimiter == '\t') return spaced.column_count == best.column_count || best.fraction < 0.5;
  return !has_known_header(best, hints) &&
         (has_known_header(spaced, hints) || (spaced.fraction == 1 && best.fraction < 0.8));
}

}  // namespace

TableSample::TableSample(std::string_view text, char delimiter) : delimiter(delimiter) {
  for (RecordReader reader(text.substr(0, text.find('\n', kSampleBytes)), delimiter);
       rows.size() < kSampleRows && reader.next();) {
    auto& list = starts_like_comment(reader.text()) ? comment_rows : rows;
    if (list.size() == kSampleRows) list.erase(list.begin() + 1);  // the first can be the header
    list.push_back({{reader.fields().begin(),
                     reader.fields().begin() + std::min(std::ssize(reader.fields()), kMaxColumns + 1)},
                    reader.text(),
                    reader.line()});
    if (reader.has_stray_quote() && &list == &rows) break;  // each would scan the rest of the file
  }
  const std::vector<SampleRow>& counted_rows = rows.empty() ? comment_rows : rows;
  std::map<Index, double> row_counts;
  for (const SampleRow& row : counted_rows) ++row_counts[std::ssize(row.fields)];
  for (const auto& [field_count, row_count] : row_counts) {
    const double row_fraction = row_count / static_cast<double>(counted_rows.size());
    if (field_count > 1 && row_fraction >= fraction)
      std::tie(column_count, fraction) = std::pair(field_count, row_fraction);
  }
}

bool TableSample::is_numeric(Index column, std::size_t first_row) const {
  bool has_number = false;
  for (const SampleRow& row : std::span(rows).subspan(std::min(first_row, rows.size()))) {
    if (column >= std::ssize(row.fields) || is_gap(row.fields[column])) continue;
    if (!looks_numeric(row.fields[column])) return false;
    has_number = true;
  }
  return has_number;
}

TableSample sample_table(const std::string& name, std::string_view text, const TableHints& hints) {
  if (has_extension(name, ".ncol")) return {text, kWhitespace};
  const bool declares_tabs = has_extension(name, ".tsv|.tab");
  const auto rank_sample = [&](const TableSample& sample) {
    const bool is_tab = sample.delimiter == '\t';
    const bool is_padding = !sample.rows.empty() && sample.rows[0].fields[0].ends_with(',');
    const bool splits_most_rows =
        2 * std::ranges::count_if(sample.rows, [](const SampleRow& row) { return row.fields.size() > 1; }) >=
        std::ssize(sample.rows);
    // Pipes occur within ids, as in "sp|P1|x,sp|P2|x", far more often than commas do between pipes.
    const bool is_uniform = has_uniform_ids(sample);
    const bool has_piped_ids = is_uniform && sample.rows.back().fields[0].contains('|');
    return std::tuple(is_tab && declares_tabs && sample.fraction > 0 && splits_most_rows,
                      is_tab && !is_padding && sample.fraction == 1, has_known_header(sample, hints),
                      sample.fraction, is_tab && !is_padding, is_uniform, has_piped_ids,
                      !is_followed_by_space(sample), sample.column_count);
  };
  TableSample best(text, ',');
  auto best_rank = rank_sample(best);
  for (const char delimiter : {'\t', ';', '|'}) {
    TableSample other(text, delimiter);
    if (const auto rank = rank_sample(other); rank > best_rank) {
      best = std::move(other);
      best_rank = rank;
    }
  }
  const bool has_one_named_column =
      !best.rows.empty() && best.rows[0].fields.size() == 1 && hints.is_header(best.rows[0].fields);
  if (TableSample spaced(text, kWhitespace); !has_one_named_column && prefers_whitespace(spaced, best, hints))
    return spaced;
  if (best.fraction < 0.3 || (has_one_named_column && best.fraction < 0.5)) best.column_count = 1;
  return best;
}

}  // namespace hiergraph
