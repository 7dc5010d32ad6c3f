// Formats that list a node and then its neighbors: adjacency lists, NetworkX's multiline adjacency lists,
// LGL, and Cytoscape's SIF.

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <set>

#include "dataset/schema/edge_columns.h"
#include "io/file_names.h"
#include "io/formats/graph_tables.h"
#include "io/records.h"
#include "io/table_rows.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

using Fields = std::vector<std::string_view>;

constexpr Index kSampleRows = 200;
constexpr std::size_t kSampleBytes = 1 << 20;

class NeighborListBuilder {
 public:
  explicit NeighborListBuilder(const GraphFile& input) : input_(input), tables_(input) {}

  void add_source(std::string_view id) { source_ = sources_.add(id); }

  // Adds an edge from the last source, and returns the table that takes its attributes.
  TableBuilder& add_target(Index line, std::string_view id) {
    targets_.add(id);
    tables_.add_edge(line, sources_.strings()[source_], id, true);
    return tables_.edges;
  }

  // Lists the nodes by sorted id, so that row i of a feature matrix belongs to id i as with an edge table.
  RawData finish() {
    const bool is_bipartite = *input_.config.sides == 2;
    const Index separate_count = sources_.size() + targets_.size();
    if (!is_bipartite) sources_.add_all(std::exchange(targets_, {}).strings());
    for (const Interner* ids : {&sources_, &targets_}) {
      for (const NodeId index : sorted_order(ids->strings())) {
        tables_.nodes.add_row(1, {ids->strings()[index]});
        if (is_bipartite) tables_.nodes.set("side", ids == &sources_ ? "source" : "target");
      }
    }
    RawData raw = tables_.finish();
    if (sources_.size() == separate_count) raw.sides = 0;  // no id is both a source and a target
    return raw;
  }

 private:
  const GraphFile& input_;
  GraphTables tables_;
  Interner sources_, targets_;
  NodeId source_ = kNone;
};

// Calls `visit(fields, reader)` for each line that is not a comment, until it returns false. Blank fields and
// trailing comments are dropped. Returns whether it reached the end.
template <class Visit>
bool for_each_row(std::string_view text, char delimiter, Visit visit) {
  Fields fields;
  for (RecordReader reader(text, delimiter); reader.next();) {
    if (starts_like_comment(reader.text())) continue;
    fields.clear();
    for (const std::string_view field : reader.fields()) {
      if (field == "#") break;
      if (!field.empty()) fields.push_back(field);
    }
    if (!fields.empty() && !visit(fields, reader)) return false;
  }
  return true;
}

void check_quotes(const GraphFile& input, const RecordReader& reader) {
  if (reader.has_stray_quote())
    refuse("{}, line {}: a quote opens and does not close; close or remove it", input.file.name,
           reader.line());
}

// Rewrites "a: b c" and "a: b, c" as the fields a, b, c. Returns whether the row has that form.
bool split_after_colon(Fields& fields) {
  const std::string_view first = fields[0];
  if (first.size() > 1 && first.ends_with(':')) {
    fields[0].remove_suffix(1);
    return true;
  }
  const std::size_t colon = first.find(": ");
  if (colon == std::string_view::npos || colon == 0) return false;
  fields[0] = trim(first.substr(colon + 2));
  fields.insert(fields.begin(), first.substr(0, colon));
  return true;
}

struct ListDialect {
  char delimiter = kWhitespace;
  bool has_colons = false;
};

ListDialect infer_dialect(std::string_view text) {
  text = text.substr(0, kSampleBytes);
  struct Counts {
    Index rows = 0, split_rows = 0, fields = 0, colons = 0, spaced_sources = 0;
  };
  const auto count_fields = [&](char delimiter) {
    Counts counts;
    for_each_row(text, delimiter, [&](Fields& fields, const RecordReader& reader) {
      counts.split_rows += fields.size() > 1 ? 1 : 0;
      counts.colons += split_after_colon(fields) ? 1 : 0;
      counts.fields = std::max(counts.fields, std::ssize(fields));
      counts.spaced_sources += fields[0].contains(' ') ? 1 : 0;
      return ++counts.rows < kSampleRows && !reader.has_stray_quote();
    });
    return counts;
  };
  const Counts spaced = count_fields(kWhitespace);
  for (const char delimiter : {'\t', ',', ';'}) {
    const Counts counts = count_fields(delimiter);
    // Hadoop writes a tab after the source, and spaces between its neighbors.
    if (delimiter == '\t' && counts.fields <= 2 && counts.spaced_sources == 0) continue;
    if (counts.split_rows > 0 && (2 * counts.split_rows >= spaced.split_rows || counts.colons == counts.rows))
      return {delimiter, counts.colons == counts.rows};
  }
  return {kWhitespace, spaced.rows > 0 && spaced.colons == spaced.rows};
}

// Whether a column of a rectangular sample holds attributes rather than the neighbors of distinct nodes: it
// has few distinct values, or fractions beside integer ids.
bool has_attribute_column(std::span<const std::vector<std::string>> rows) {
  const auto is_fraction = [](const std::string& field) {
    return field.contains('.') && parse_number(field);
  };
  const bool has_integer_ids = std::ranges::none_of(rows, [&](auto& row) { return is_fraction(row[0]); });
  for (std::size_t column = 1; column < rows[0].size(); ++column) {
    std::set<std::string_view> values;
    Index filled_count = 0;
    for (const std::vector<std::string>& row : rows) {
      if (row[column].empty()) continue;
      if (row[column - 1].empty() || (has_integer_ids && is_fraction(row[column]))) return true;
      values.insert(row[column]);
      ++filled_count;
    }
    if (filled_count > 4 * std::ssize(values)) return true;
  }
  return false;
}

// Decides from a bounded prefix, in which blank fields count. A table has a first row of names that is as
// wide as the other rows, or is rectangular with values that cannot be lists of neighbors.
bool is_ordinary_table(std::string_view text, char delimiter) {
  std::vector<std::vector<std::string>> rows;
  bool has_repeats = false;
  for_each_row(text, delimiter, [&](const Fields& fields, const RecordReader& reader) {
    if (rows.empty() && fields.size() == 1) return reader.line() < kSampleRows;  // may be a title
    rows.emplace_back(reader.fields().begin(), reader.fields().end());
    has_repeats = has_repeats || std::set(fields.begin(), fields.end()).size() < fields.size();
    return std::ssize(rows) < kSampleRows && reader.text().end() - text.begin() < Index{kSampleBytes};
  });
  if (rows.empty()) return false;
  const auto full_count = std::ranges::count(rows, rows[0].size(), &std::vector<std::string>::size);
  if (10 * full_count < 9 * std::ssize(rows)) return false;
  std::set<std::string_view> names;
  for (const std::string& field : rows[0]) {
    if (!field.empty() && !looks_numeric(field)) names.insert(field);
  }
  const auto is_name = [&](const std::string& field) { return names.contains(field); };
  if (!names.empty() && std::ranges::none_of(rows | std::views::drop(1) | std::views::join, is_name))
    return true;
  return full_count == std::ssize(rows) && (has_repeats || has_attribute_column(rows));
}

// The evidence for an adjacency list is that each row starts with a different id, and that the fields which
// an edge table would read as attributes are among those ids.
bool is_adjacency_list(std::string_view text, ListDialect dialect) {
  if (!dialect.has_colons && is_ordinary_table(text, dialect.delimiter)) return false;
  Interner sources;
  std::set<std::size_t> field_counts;
  bool has_repeats = false, is_numeric = true;
  const bool has_distinct_sources =
      for_each_row(text, dialect.delimiter, [&](Fields& fields, const RecordReader& reader) {
        if (dialect.has_colons) split_after_colon(fields);
        if (sources.size() == 0 &&
            names_an_edge_table(std::vector<std::string>(fields.begin(), fields.end())))
          return false;
        field_counts.insert(fields.size());
        is_numeric = is_numeric && parse_number(fields[0]);
        if (sources.size() < kSampleRows) {
          has_repeats = has_repeats || std::set(fields.begin(), fields.end()).size() < fields.size();
        } else if (field_counts.size() == 1 && (has_repeats || fields.size() < (is_numeric ? 4 : 3))) {
          return false;  // an edge table, which need not be scanned further
        }
        const NodeId expected_index = sources.size();
        return sources.add(fields[0]) == expected_index && !reader.has_stray_quote();
      });
  if (!has_distinct_sources || sources.size() < 3) return false;
  const std::size_t max_count = *field_counts.rbegin();
  const bool is_regular = field_counts.size() == 1;
  if (dialect.has_colons && (!is_regular || max_count > 3)) return true;
  if (is_regular && (has_repeats || max_count < (is_numeric ? 4 : 3) || sources.size() < 6)) return false;
  // Two or three fields can be edges with optional weights, and one or two a truncated edge table.
  if (!is_regular && max_count < (is_numeric && !field_counts.contains(1) ? 4 : 3)) return false;
  Index neighbor_count = 0, listed_count = 0, irregular_count = 0;
  for_each_row(text, dialect.delimiter, [&](Fields& fields, const RecordReader& /*reader*/) {
    if (dialect.has_colons) split_after_colon(fields);
    irregular_count += fields.size() != *field_counts.begin() && fields.size() != max_count ? 2
                       : fields.size() != max_count                                         ? 1
                                                                                            : 0;
    for (std::size_t i = 2; i < fields.size(); ++i, ++neighbor_count)
      listed_count += sources.find(fields[i]) != kNone ? 1 : 0;
    return true;
  });
  // An edge table with one malformed row must remain an error.
  if (field_counts.size() == 2 && (irregular_count == 1 || irregular_count == sources.size() - 1) &&
      (has_repeats || (is_numeric && max_count < 5) || neighbor_count < 3))
    return false;
  return listed_count >= (is_regular ? 1 : is_numeric ? 0.98 : 0.5) * static_cast<double>(neighbor_count);
}

// Returns the last line of the title or header, or 0. Its words occur nowhere else, and they differ from the
// ids: those are all numbers, or each of them has a row of its own.
Index find_title_end(std::string_view text, ListDialect dialect) {
  constexpr Index kMaxTitleRows = 5;
  Interner sources, targets;
  std::vector<std::pair<Index, std::vector<std::string>>> first_rows;
  for_each_row(text, dialect.delimiter, [&](Fields& fields, const RecordReader& reader) {
    if (dialect.has_colons) split_after_colon(fields);
    if (std::ssize(first_rows) <= kMaxTitleRows)
      first_rows.emplace_back(reader.line(), std::vector<std::string>(fields.begin(), fields.end()));
    sources.add(fields[0]);
    for (const std::string_view id : std::span(fields).subspan(1)) targets.add(id);
    return !reader.has_stray_quote();
  });
  Index word_count = 0, unlisted_count = 0, title_target_count = 0;
  for (NodeId i = 0; i < sources.size(); ++i) word_count += parse_number(sources.strings()[i]) ? 0 : 1;
  for (NodeId i = 0; i < targets.size(); ++i)
    unlisted_count += sources.find(targets.strings()[i]) == kNone ? 1 : 0;
  Interner title_targets;
  for (Index row = 0; row + 1 < std::ssize(first_rows); ++row) {
    const auto& [line, words] = first_rows[row];
    if (parse_number(words[0]) || targets.find(words[0]) != kNone) break;
    for (const std::string& word : std::span(words).subspan(1)) {
      if (sources.find(word) == kNone) title_targets.add(word);
    }
    const bool has_only_new_words = title_targets.size() - title_target_count + 1 == std::ssize(words);
    title_target_count = title_targets.size();
    if (sources.size() < row + 4) break;
    if (word_count == row + 1) return line;
    if (!has_only_new_words) break;
    if (unlisted_count > 0 && title_target_count == unlisted_count && targets.size() > 2 * unlisted_count)
      return line;
  }
  return 0;
}

RawData read_single_line_list(const GraphFile& input, ListDialect dialect) {
  const Index title_end = input.config.header.given() ? 0 : find_title_end(input.file.bytes, dialect);
  if (title_end > 0) {
    input.reporter.notice("{}, line {}: passed over as a title; pass --header no if it lists nodes",
                          input.file.name, title_end);
  }
  NeighborListBuilder builder(input);
  bool is_header = *input.config.header == HeaderRow::kYes;
  for_each_row(input.file.bytes, dialect.delimiter, [&](Fields& fields, const RecordReader& reader) {
    check_quotes(input, reader);
    if (std::exchange(is_header, false) || reader.line() <= title_end) return true;
    if (fields.size() > 1 && fields.back().ends_with('}') && reader.text().contains(" {")) {
      refuse("{}, line {}: edge attributes occur only in an edge table or a multiline adjacency list",
             input.file.name, reader.line());
    }
    if (dialect.has_colons) split_after_colon(fields);
    builder.add_source(fields[0]);
    for (const std::string_view id : std::span(fields).subspan(1)) builder.add_target(reader.line(), id);
    return true;
  });
  return builder.finish();
}

// "NODE DEGREE", and then DEGREE lines "NEIGHBOR {attributes}". Returns nullopt for any other text.
std::optional<RawData> read_multiline_list(const GraphFile& input, char delimiter) {
  NeighborListBuilder builder(input);
  Index remaining_count = 0, edge_count = 0, line = 0;
  bool has_dictionaries = false;
  const auto read_row = [&](const Fields& fields, const RecordReader& reader) {
    line = reader.line();
    if (remaining_count == 0) {
      const std::string_view degree = fields.back();
      builder.add_source(fields[0]);
      return fields.size() == 2 &&
             std::from_chars(degree.begin(), degree.end(), remaining_count).ptr == degree.end() &&
             remaining_count >= 0;
    }
    if (fields.size() > 1 && !fields[1].starts_with('{')) return false;
    has_dictionaries = has_dictionaries || fields.size() > 1;
    TableBuilder& edges = builder.add_target(line, fields[0]);
    if (const auto weight = find_dictionary_weight(reader.text())) edges.set("weight", *weight);
    --remaining_count;
    ++edge_count;
    return true;
  };
  if (for_each_row(input.file.bytes, delimiter, read_row) && remaining_count == 0 &&
      (has_dictionaries || edge_count > 1))
    return builder.finish();
  if (has_dictionaries) {
    refuse(
        "{}, line {}: the degrees of this multiline adjacency list do not match its lines; it may be "
        "truncated",
        input.file.name, line);
  }
  return std::nullopt;
}

// "# NODE", and then lines "NEIGHBOR [WEIGHT]". Without `is_declared`, returns nullopt for any other text,
// and for weighted lines, which are also a valid edge list with comments.
std::optional<RawData> read_lgl(const GraphFile& input, bool is_declared) {
  NeighborListBuilder builder(input);
  Interner sources, targets;
  for (RecordReader reader(input.file.bytes, kWhitespace); reader.next();) {
    const Fields& fields = reader.fields();
    const bool is_source = fields[0] == "#";
    if (fields.size() > 2 || reader.has_stray_quote() ||
        (is_source
             ? fields.size() == 1
             : sources.size() == 0 || (fields.size() == 2 && (!is_declared || !parse_number(fields[1]))))) {
      if (!is_declared) return std::nullopt;
      refuse("{}, line {}: an LGL file has lines '# NODE', each followed by lines 'NEIGHBOR [WEIGHT]'",
             input.file.name, reader.line());
    }
    if (is_source) {
      sources.add(fields[1]);
      builder.add_source(fields[1]);
      continue;
    }
    targets.add(fields[0]);
    TableBuilder& edges = builder.add_target(reader.line(), fields[0]);
    if (fields.size() == 2) edges.set("weight", fields[1]);
  }
  const Index separate_count = sources.size() + targets.size();
  const bool has_several_sources = sources.size() > 1;
  sources.add_all(targets.strings());
  if (!is_declared && (!has_several_sources || sources.size() == separate_count)) return std::nullopt;
  return builder.finish();
}

// "SOURCE RELATION TARGET...", or a lone node. Fields are delimited by tabs if the file has any.
RawData read_sif(const GraphFile& input) {
  NeighborListBuilder builder(input);
  bool is_first_row = true;
  const char delimiter = input.file.bytes.contains('\t') ? '\t' : kWhitespace;
  for_each_row(input.file.bytes, delimiter, [&](const Fields& fields, const RecordReader& reader) {
    check_quotes(input, reader);
    if (fields.size() == 2) {
      refuse("{}, line {}: 2 fields, but a SIF line has a lone node, or a source, a relation and targets",
             input.file.name, reader.line());
    }
    if (std::exchange(is_first_row, false) && fields.size() > 2) {
      const bool has_names =
          names_an_edge_table(
              std::array{std::string(fields[0]), std::string(fields[1]), std::string(fields[2])}) ||
          canonical_name(fields[1]) == "interactiontype" ||
          (canonical_name(fields[1]) == "interaction" && name_one_kind(fields[0], fields[2]));
      if (input.config.header.given() ? *input.config.header == HeaderRow::kYes : has_names) return true;
    }
    builder.add_source(fields[0]);
    for (std::size_t i = 2; i < fields.size(); ++i)
      builder.add_target(reader.line(), fields[i]).set("relation", fields[1]);
    return true;
  });
  RawData raw = builder.finish();
  raw.sides = 1;
  return raw;
}

}  // namespace

std::optional<std::string_view> find_dictionary_weight(std::string_view line) {
  constexpr std::string_view kKey = "'weight': ";
  const std::size_t position = line.find(kKey);
  if (position == std::string_view::npos) return std::nullopt;
  std::string_view weight = line.substr(position + kKey.size());
  weight = weight.substr(0, weight.find_first_of(",})"));
  return weight.substr(weight.find('(') + 1);  // "np.float64(3.0)"
}

std::optional<RawData> read_neighbor_lists(const GraphFile& input) {
  const std::string_view text = input.file.bytes;
  if (has_extension(input.file.name, ".sif")) return read_sif(input);
  if (has_extension(input.file.name, ".lgl")) return read_lgl(input, true);
  const bool is_declared = has_extension(input.file.name, "adjlist");
  if (!is_declared && (input.config.source.given() || input.config.target.given() ||
                       *input.config.header == HeaderRow::kYes || has_extension(input.file.name, ".ncol")))
    return std::nullopt;
  if (auto raw = text.starts_with("# ") ? read_lgl(input, false) : std::nullopt) {
    input.reporter.notice("{} is read as LGL, with each line '# NODE' followed by its neighbors",
                          input.file.name);
    return raw;
  }
  for (const char delimiter : {kWhitespace, '\t', ','}) {
    if (auto raw = read_multiline_list(input, delimiter)) return raw;
  }
  // NetworkX starts an adjacency list, and no other file, with the command and the time.
  const bool is_from_networkx =
      text.starts_with('#') && text.substr(text.find('\n') + 1).starts_with("# GMT ");
  const ListDialect dialect = infer_dialect(text);
  if (is_declared || is_from_networkx) return read_single_line_list(input, dialect);
  if (!is_adjacency_list(text, dialect)) return std::nullopt;
  input.reporter.notice("{} is read as an adjacency list, with a node and then its neighbors on each line",
                        input.file.name);
  return read_single_line_list(input, dialect);
}

}  // namespace hiergraph
