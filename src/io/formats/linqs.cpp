#include <cmath>
#include <utility>

#include "core/interner.h"
#include "io/formats/feature_file.h"
#include "io/formats/layouts.h"
#include "io/records.h"

namespace hiergraph {
namespace {

// Calls `visit(fields, line)` for each line below the first `skipped`.
template <class Visit>
void for_each_line(const File& file, Index skipped, std::size_t least_fields, Visit visit) {
  for (RecordReader reader(file.bytes, kWhitespace); reader.next();) {
    if (reader.line() <= skipped) continue;
    if (reader.fields().size() < least_fields)
      refuse("{}, line {}: {} where at least {} are needed; the file may be cut off", file.name,
             reader.line(), counted(std::ssize(reader.fields()), "field"), least_fields);
    visit(FieldSpan(reader.fields()), reader.line());
  }
}

void add_value(SparseEntries& entries, const Table& nodes, Index column, std::string_view text) {
  if (text == "0") return;
  const auto value = static_cast<float>(parse_number(text).value_or(NAN));
  if (!std::isfinite(value))
    refuse("{}, line {}: {} is not a number", nodes.name, nodes.line(nodes.rows() - 1), quote(text));
  entries.add(nodes.rows() - 1, column, value);
}

std::string_view after(std::string_view text, char mark) { return text.substr(text.rfind(mark) + 1); }

// "ID VALUE ... LABEL", and "CITED CITING". Returns the number of features.
Index read_plain(const File& content, const File& cites, RawData& raw, SparseEntries& entries) {
  Index width = -1;
  for_each_line(content, 0, 2, [&](FieldSpan fields, Index line) {
    if (width < 0) width = std::ssize(fields) - 2;
    if (std::ssize(fields) != width + 2)
      refuse("{}, line {}: {} where the first line has {}", content.name, line,
             counted(std::ssize(fields), "field"), width + 2);
    raw.nodes->add_row(line, {fields.front(), fields.back()});
    for (Index column = 0; column < width; ++column)
      add_value(entries, *raw.nodes, column, fields[column + 1]);
  });
  for_each_line(cites, 0, 2,
                [&](FieldSpan fields, Index line) { raw.edges.add_row(line, {fields[1], fields[0]}); });
  return width;
}

// Pubmed's form, below two lines of declarations: "ID label=1 w-rat=0.09 ...", and "NUMBER paper:CITING |
// paper:CITED".
Index read_tabbed(const File& content, const File& cites, RawData& raw, SparseEntries& entries) {
  Interner words;
  for_each_line(content, 2, 2, [&](FieldSpan fields, Index line) {
    raw.nodes->add_row(line, {fields[0], after(fields[1], '=')});
    for (const std::string_view field : fields.subspan(2)) {
      if (!field.starts_with("summary="))
        add_value(entries, *raw.nodes, words.add(field.substr(0, field.rfind('='))), after(field, '='));
    }
  });
  for_each_line(cites, 2, 4, [&](FieldSpan fields, Index line) {
    raw.edges.add_row(line, {after(fields[1], ':'), after(fields[3], ':')});
  });
  const std::vector<NodeId> sorted = positions_in(sorted_order(words.strings()), words.size());
  for (Index& column : entries.columns) column = sorted[column];
  return words.size();
}

}  // namespace

std::optional<RawData> read_linqs(Parts& parts, Reporter& /*reporter*/) {
  const bool plain = !parts.ending_with(".content").empty();
  const std::optional<File> content = take_text(parts, plain ? ".content" : ".NODE.paper.tab");
  if (!content) return std::nullopt;
  const std::optional<File> cites = take_text(parts, plain ? ".cites" : ".cites.tab");
  if (!cites) refuse("{} is in the LINQS layout, but lacks the edges, NAME.cites", parts.path());
  RawData raw{.name = parts.path(),
              .edges = {cites->name, {{"source"}, {"target"}}},
              .nodes = Table{content->name, {{"id"}, {"label"}}},
              .sides = 1};
  SparseEntries entries;
  if (const Index width = (plain ? read_plain : read_tabbed)(*content, *cites, raw, entries); width > 0) {
    raw.matrix_name = content->name;
    raw.matrix = entries.to_matrix(content->name, raw.nodes->rows(), width);
  }
  return raw;
}

}  // namespace hiergraph
