#include "io/table_reader.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.h"
#include "io/records.h"
#include "io/table_rows.h"
#include "io/table_sample.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

Index count_filled_fields(const SampleRow& row) {
  return std::ssize(row.fields) - std::ranges::count(row.fields, "");
}

// Returns `row` without its leading # or %, split by `delimiter`.
SampleRow strip_comment_prefix(const SampleRow& row, char delimiter) {
  RecordReader reader(row.text.substr(std::min(row.text.find_first_not_of("#% "), row.text.size())),
                      delimiter);
  if (!reader.next()) return {{}, row.text, row.line};
  return {{reader.fields().begin(), reader.fields().end()}, row.text, row.line};
}

// "#node1", as opposed to "# a note".
bool has_attached_prefix(const SampleRow& row) {
  return row.fields[0].size() > 1 && !std::string_view("#% \t").contains(row.fields[0][1]);
}

// Whether the fields are distinct and not numbers. Only the first, above an index, may be blank.
bool could_be_column_names(std::span<const std::string> fields) {
  fields = fields.first(filled_width(fields));
  return !fields.empty() && std::set(fields.begin(), fields.end()).size() == fields.size() &&
         !std::ranges::contains(fields.subspan(1), "") && std::ranges::none_of(fields, looks_numeric);
}

class TableReader {
 public:
  TableReader(const std::string& name, std::string_view text, const TableHints& hints, Reporter& reporter)
      : hints_(hints),
        reporter_(reporter),
        text_(text),
        sample_(take_sample(name)),
        table_{.name = name, .delimiter = sample_.delimiter} {}

  TableLayout infer_layout() {
    TableLayout layout{.delimiter = sample_.delimiter};
    if (sample_.rows.empty() && sample_.comment_rows.empty()) return layout;
    const std::size_t first = skip_to_header();
    layout.header = table_.header;
    if (const SampleRow* row = header_                       ? &*header_
                               : first < sample_.rows.size() ? &sample_.rows[first]
                                                             : nullptr) {
      layout.first_row = row->fields;
      layout.rest = {row->text.end(), text_.end()};
    }
    return layout;
  }

  Table read() {
    if (sample_.rows.empty() && sample_.comment_rows.empty()) return std::move(table_);
    const std::size_t first = skip_to_header();
    RowFormat format{{}, first == 0 ? 0 : sample_.rows[first - 1].line, numeric_start_, hints_.keeps_blanks};
    if (header_) format = {header_->fields, header_->line, numeric_start_};
    format.ragged_row_hint = hints_.ragged_row_hint;
    format.spends_text = hints_.spends_text;
    read_rows(text_, format, table_, reporter_);
    if (table_.rows() == 0 && !header_) table_.columns.clear();
    std::erase_if(table_.columns, [&](const Column& column) {
      if (hints_.keeps_blanks || (table_.header == Header::kPresent && !column.name.empty())) return false;
      return std::ranges::all_of(column.cells, &std::string_view::empty);
    });
    return std::move(table_);
  }

 private:
  // Finds the titles and the header. Returns the index of the first row below the titles.
  std::size_t skip_to_header() {
    if (omits_index_name()) sample_.rows[0].fields.emplace(sample_.rows[0].fields.begin());
    const std::size_t first = count_title_rows();
    for (const SampleRow& title : std::span(sample_.rows).first(first)) {
      reporter_.notice("{}, line {}: passed over as a title: {}", table_.name, title.line,
                       quote(title.fields[0]));
    }
    numeric_start_ = sample_.is_numeric(0, first + 1);
    find_header(first);
    return first;
  }

  TableSample take_sample(const std::string& name) {
    // Excel's way to declare a delimiter.
    if (text_.starts_with("sep=") && text_.find_first_of("\r\n") == 5) {
      const char delimiter = text_[4];
      text_.remove_prefix(5);
      return {text_, delimiter};
    }
    return sample_table(name, text_, hints_);
  }

  std::size_t count_title_rows() const {
    const std::vector<SampleRow>& rows = sample_.rows;
    const std::size_t most = std::min(rows.size(), kMaxTitleRows);
    const auto has_no_number = [](const SampleRow& row) { return !looks_numeric(row.fields[0]); };
    for (std::size_t i = 0; i < most && hints_.has_header != false; ++i) {
      if (rows[i].fields.size() >= std::min<std::size_t>(sample_.column_count, 2) &&
          hints_.is_header(rows[i].fields))
        return i;
      const bool has_phrase = rows[i].text.contains(' ') && sample_.delimiter != kWhitespace;
      if (!has_no_number(rows[i]) || (count_filled_fields(rows[i]) == sample_.column_count &&
                                      sample_.column_count > 1 && (i >= 2 || !has_phrase)))
        break;
    }
    const auto is_title = [&](const SampleRow& row) {
      const bool sentence =
          sample_.delimiter == kWhitespace && std::ssize(row.fields) != sample_.column_count;
      return sample_.column_count > 1 && has_no_number(row) && (count_filled_fields(row) == 1 || sentence);
    };
    std::size_t count = 0;
    while (count + 1 < most && is_title(rows[count])) ++count;
    return count;
  }

  // Whether one of `names` is also a value in the rows below it, or in another row that starts with #.
  bool recurs_as_value(const SampleRow& names) const {
    const std::set<std::string_view> name_set(names.fields.begin(), names.fields.end());
    const auto has_name = [&](const SampleRow& row) {
      return row.line > names.line && row.fields != names.fields &&
             std::ranges::any_of(row.fields, [&](std::string_view field) {
               return !field.empty() && name_set.contains(field);
             });
    };
    return std::ranges::any_of(sample_.rows, has_name) || std::ranges::any_of(sample_.comment_rows, has_name);
  }

  // Whether a line that starts with # or % is delimited like the rows, rather than prose.
  bool is_delimited_like_rows(const SampleRow& row) const {
    if (sample_.delimiter == kWhitespace) return has_attached_prefix(row);
    const std::string separator{sample_.delimiter, ' '};
    return !row.text.contains(separator) ||
           (!sample_.rows.empty() && sample_.rows.back().text.contains(separator));
  }

  // Whether ids can start with # or %, so that such a first line is not evidence of a header.
  bool has_prefixed_ids(const SampleRow& candidate) const {
    const auto has_prefixed_id = [&](const SampleRow& row) {
      return row.fields.size() > 1 && row.fields[1].size() > 1 && starts_like_comment(row.fields[1]);
    };
    return has_prefixed_id(candidate) || std::ranges::any_of(sample_.rows, has_prefixed_id) ||
           std::ranges::any_of(sample_.comment_rows, [&](const SampleRow& row) {
             return row.fields != candidate.fields && has_attached_prefix(row) &&
                    std::ssize(row.fields) == sample_.column_count;
           });
  }

  // Returns the line before row `first` that starts with # or % and names the columns.
  std::optional<SampleRow> find_commented_header(std::size_t first) const {
    const bool has_rows = first < sample_.rows.size();
    std::vector<SampleRow> candidates;  // that have a field for each column
    bool is_last_adjacent = false;
    for (const SampleRow& row : sample_.comment_rows) {
      if (has_rows && row.line > sample_.rows[first].line) break;
      SampleRow names = strip_comment_prefix(row, sample_.delimiter);
      if (names.fields.size() == 1) names = strip_comment_prefix(row, kWhitespace);
      const bool fits = std::ssize(names.fields) == sample_.column_count ||
                        filled_width(names.fields) == sample_.column_count;
      if (std::ranges::any_of(names.fields, [](auto& name) { return !canonical_name(name).empty(); }))
        is_last_adjacent = fits;
      if (fits) candidates.push_back(std::move(names));
    }
    for (const SampleRow& names : std::views::reverse(candidates)) {
      if (hints_.is_header(names.fields)) return names;
    }
    if (candidates.empty()) return std::nullopt;
    const auto get_row = [&](const SampleRow& names) -> const SampleRow& {
      return *std::ranges::find(sample_.comment_rows, names.line, &SampleRow::line);
    };
    const auto is_delimited = [&](const SampleRow& names) {
      return std::ssize(get_row(names).fields) >= sample_.column_count &&
             is_delimited_like_rows(get_row(names));
    };
    const SampleRow& last = candidates.back();
    if (hints_.has_header == true) {
      const auto attached = std::ranges::find_if(candidates, [&](const SampleRow& names) {
        return has_attached_prefix(get_row(names)) && is_delimited(names);
      });
      if (attached != candidates.end() && !numeric_start_) return *attached;
      const bool precedes_data =
          !has_rows || looks_numeric(sample_.rows[first].fields[0]) || recurs_as_value(sample_.rows[first]);
      if (is_last_adjacent && could_be_column_names(last.fields) && (is_delimited(last) || precedes_data))
        return last;
      return std::nullopt;
    }
    if (!is_last_adjacent || !is_delimited(last) || !could_be_column_names(last.fields)) return std::nullopt;
    if (sample_.delimiter == kWhitespace && numeric_start_) return std::nullopt;  // may be "#edge list"
    bool has_numeric_column = false;
    for (Index column = 0; column < sample_.column_count; ++column)
      has_numeric_column = has_numeric_column || sample_.is_numeric(column, first);
    if (has_numeric_column || (!recurs_as_value(last) && !has_prefixed_ids(get_row(last)))) return last;
    return std::nullopt;
  }

  // R's write.table and pandas' to_string write no name for the column of row names.
  bool omits_index_name() const {
    const std::vector<SampleRow>& rows = sample_.rows;
    if (rows.size() < 3 || sample_.column_count < 3 || hints_.has_header == false) return false;
    const SampleRow& header = rows[0];
    if (std::ssize(header.fields) != sample_.column_count - 1 || !could_be_column_names(header.fields))
      return false;
    std::set<std::string_view> row_names;
    for (const SampleRow& row : std::span(rows).subspan(1)) {
      if (std::ssize(row.fields) != sample_.column_count || !row_names.insert(row.fields[0]).second)
        return false;
    }
    bool is_matrix = sample_.column_count > 3 && !sample_.is_numeric(0, 1);
    for (Index column = 1; column < sample_.column_count; ++column)
      is_matrix = is_matrix && sample_.is_numeric(column, 1);
    const bool is_quoted = std::ranges::count(header.text, '"') == 2 * std::ssize(header.fields);
    return (is_quoted && rows[1].text.starts_with('"')) ||
           (is_matrix && (sample_.delimiter != kWhitespace || header.text.starts_with(' ') ||
                          header.fields[0] == rows[1].fields[0]));
  }

  Header classify_row(const SampleRow& row, std::size_t first) const {
    if (hints_.is_header(row.fields) || (row.fields[0].empty() && row.fields.size() > 2))
      return Header::kPresent;  // above a frame's index
    // Words above numbers are names, but an id column may hold both.
    Index words_above_numbers = 0, numbers_above_numbers = 0;
    for (Index column = 0; column < std::ssize(row.fields); ++column) {
      if (is_gap(row.fields[column]) || !sample_.is_numeric(column, first + 1)) continue;
      ++(looks_numeric(row.fields[column]) ? numbers_above_numbers : words_above_numbers);
    }
    if (words_above_numbers > 0 &&
        (numbers_above_numbers == 0 || (row.fields.size() > 3 && !looks_numeric(row.fields[0]))))
      return Header::kPresent;
    return numbers_above_numbers > 0 || looks_numeric(row.fields[0]) ? Header::kAbsent : Header::kUnsure;
  }

  void find_header(std::size_t first) {
    const bool has_rows = first < sample_.rows.size();
    table_.header = has_rows ? classify_row(sample_.rows[first], first) : Header::kUnsure;
    if (hints_.has_header == false) {
      if (has_rows && hints_.is_header(sample_.rows[first].fields)) {
        reporter_.notice(
            "{}, line {}: this looks like column names, but is read as an edge because of --header no",
            table_.name, sample_.rows[first].line);
      }
      table_.header = Header::kAbsent;
    } else {
      const bool has_plain_header =
          table_.header == Header::kPresent &&
          (hints_.is_header(sample_.rows[first].fields) || sample_.rows[first].fields[0].empty() ||
           could_be_column_names(sample_.rows[first].fields));
      if (!has_plain_header) header_ = find_commented_header(first);
      if (!header_ && has_rows && (table_.header == Header::kPresent || hints_.has_header == true))
        header_ = sample_.rows[first];
    }
    if (!header_) {
      for (Index i = 1; i <= sample_.column_count; ++i) table_.columns.push_back({std::to_string(i)});
      return;
    }
    table_.header = Header::kPresent;
    std::set<std::string> seen;
    for (const std::string& name : header_->fields) {
      if (!name.empty() && !seen.insert(name).second) {
        refuse("{}, line {}: two columns are named {}; rename one", table_.name, header_->line, quote(name));
      }
      table_.columns.push_back({name});
    }
  }

  const TableHints& hints_;
  Reporter& reporter_;
  std::string_view text_;
  TableSample sample_;
  Table table_;
  std::optional<SampleRow> header_;
  bool numeric_start_ = false;  // the first column holds numbers
};

}  // namespace

TableLayout infer_layout(const std::string& name, std::string_view text, const TableHints& hints) {
  Reporter silent_reporter;
  return TableReader(name, text, hints, silent_reporter).infer_layout();
}

Table read_table(const std::string& name, std::string_view text, const TableHints& hints,
                 Reporter& reporter) {
  return TableReader(name, text, hints, reporter).read();
}

}  // namespace hiergraph
