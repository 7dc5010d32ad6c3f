#include "io/loading/graph_formats.h"

#include <algorithm>
#include <array>
#include <regex>

#include "core/error.h"
#include "io/file_names.h"
#include "io/table_rows.h"

namespace hiergraph {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

template <auto read_text>
RawData decode_and_read(GraphFile input) {
  decode_text(input.file, *input.config.encoding);
  return read_text(input);
}

struct Format {
  std::string_view name, extensions;
  const char* signature;  // a regular expression for the lower-case text from the start of a line
  GraphReader read;       // nullptr if the format is not supported
};

constexpr auto kFormats = std::to_array<Format>({
    {"XML", ".graphml|.graphmlz|.gexf|.xml", R"(<(\?xml|(\w+:)?(graphml|gexf)|!--|!doctype))",
     read_xml_graph},
    {"GML", ".gml", R"(graph\s*\[|creator ")", decode_and_read<read_gml>},
    {"Pajek", ".net|.paj|.pajek", R"(\*(vertices|network))", decode_and_read<read_pajek>},
    {"Matrix Market", ".mtx|.mm", "%%?matrixmarket", read_matrix_market},
    {"NumPy", ".npy|.npz", "\x93numpy", read_adjacency_matrix},
    {"DIMACS", ".dimacs", R"(p (edges?|col|sp|max|min|asn|mat) +\d+ +\d+\s)", decode_and_read<read_dimacs>},
    {"UCINET DL", ".dl", R"(dl[\s,]+(n|nr|nm|format)\s*=)", decode_and_read<read_ucinet_dl>},
    {"Graphviz DOT", ".dot|.gv", R"((strict +)?(di)?graph\s*("[^"]*"|\w*)\s*\{)", nullptr},
    {"LEDA", ".gw|.lgr|.leda", R"(leda\.graph\s)", nullptr},
    {"MATLAB", "", R"(matlab \d\.\d mat-file)", nullptr},
    {"Harwell-Boeing", ".hb|.rua|.rsa", R"(\(\d+i\d+\) *\(\d+i\d+\))", nullptr},
    {"Python pickle", ".pickle|.picklez|.pkl|.gpickle", "\x80[\x02-\x05]", nullptr},
    {"METIS", ".metis", R"([^\s\S])", nullptr},
});

const Format* match_signature(std::string_view text) {
  static const auto kSignatures = [] {
    std::vector<std::regex> signatures;
    signatures.reserve(kFormats.size());
    for (const Format& format : kFormats) signatures.emplace_back(format.signature);
    return signatures;
  }();
  const std::string prefix = lower_case(trim(text.substr(0, 128)));
  for (std::size_t i = 0; i < kFormats.size(); ++i) {
    if (std::regex_search(prefix, kSignatures[i], std::regex_constants::match_continuous))
      return &kFormats[i];
  }
  return nullptr;
}

// Keeps the line numbers. An XML declaration must come first, so there the blank lines follow it.
void erase_title(File& file, std::size_t title_size) {
  const Index line_count = count_lines(std::string_view(file.bytes).substr(0, title_size));
  file.bytes.erase(0, title_size);
  const std::size_t declaration_end = file.bytes.starts_with("<?xml") ? file.bytes.find('>') + 1 : 0;
  file.bytes.insert(declaration_end, line_count, '\n');
}

const Format* find_signature(File& file, Reporter& reporter) {
  constexpr Index kMaxTitleLines = 10, kMaxLines = 200;
  const std::string_view text = std::string_view(file.bytes).substr(0, 1 << 16);
  // In a file that is declared to be a table, a later line that resembles a signature is a row.
  const Index max_title_lines = has_extension(file.name, ".csv|.tsv") ? 0 : kMaxTitleLines;
  std::string title;
  Index title_line = 0, title_line_count = 0;
  std::size_t begin = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  for (Index line = 1; begin < text.size() && line <= kMaxLines && title_line_count <= max_title_lines;
       ++line) {
    if (const Format* format = match_signature(text.substr(begin))) {
      if (title_line > 0 && format->read != nullptr)
        reporter.notice("{}, line {}: passed over as a title: {}", file.name, title_line, title);
      if (line > 1) erase_title(file, begin);
      return format;
    }
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    const std::string_view content = trim(text.substr(begin, end - begin));
    const bool is_dimacs_comment = content == "c" || content.starts_with("c ");
    if (!content.empty() && !starts_like_comment(content) && !is_dimacs_comment && title_line_count++ == 0) {
      title = quote(content);
      title_line = line;
    }
    begin = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return nullptr;
}

}  // namespace

GraphReader detect_graph_format(File& file, Reporter& reporter) {
  const Format* format = find_signature(file, reporter);
  for (const Format& candidate : kFormats) {
    if (format == nullptr && has_extension(file.name, candidate.extensions)) format = &candidate;
  }
  if (format != nullptr && format->read == nullptr) {
    refuse(
        "{} is a {} file, which is not supported; save the graph as GraphML, Matrix Market or a CSV edge "
        "table",
        file.name, format->name);
  }
  return format != nullptr ? format->read : nullptr;
}

}  // namespace hiergraph
