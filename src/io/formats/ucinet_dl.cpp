// UCINET's DL, with one matrix of one node type: fullmatrix, edgelist1 or nodelist1.

#include <algorithm>
#include <charconv>

#include "io/formats/graph_tables.h"
#include "io/records.h"

namespace hiergraph {
namespace {

// Commas and equals signs separate tokens as spaces do, and a colon ends one.
std::string normalize_separators(std::string_view text) {
  std::string normalized;
  bool is_quoted = false;
  for (const char character : text) {
    is_quoted = character == '"' ? !is_quoted : is_quoted;
    normalized += !is_quoted && (character == ',' || character == '=') ? ' ' : character;
    if (!is_quoted && character == ':') {
      const std::string keyword =
          lower_case(std::string_view(normalized).substr(std::max<Index>(std::ssize(normalized) - 7, 0)));
      if (keyword == "labels:" || keyword.ends_with("data:")) normalized += ' ';
    }
  }
  return normalized;
}

class DlReader {
 public:
  explicit DlReader(const GraphFile& input)
      : input_(input),
        text_(normalize_separators(input.file.bytes)),
        reader_(text_, kWhitespace),
        tables_(input) {}

  RawData read() {
    read_header();
    if (format_ == "fullmatrix" || format_ == "fm") {
      read_matrix();
    } else if (format_ == "edgelist1" || format_ == "el1" || format_ == "nodelist1" || format_ == "nl1") {
      read_lists(format_.starts_with('e'));
    } else {
      throw_error(fmt::format("the DL format {} is not supported; use fullmatrix, edgelist1 or nodelist1",
                              quote(format_)));
    }
    for (NodeId index = 0; index < node_count_; ++index) tables_.nodes.add_row(1, {get_id(index)});
    return tables_.finish();
  }

 private:
  [[noreturn]] void throw_error(std::string_view message) const {
    refuse("{}, line {}: {}", input_.file.name, reader_.line(), message);
  }

  // Returns false at the end of the file.
  bool has_token() {
    if (next_field_ < reader_.fields().size()) return true;
    const bool has_line = reader_.next();
    next_field_ = has_line ? 0 : reader_.fields().size();
    if (reader_.has_stray_quote()) throw_error("a quote opens and does not close; close or remove it");
    return has_line;
  }

  std::string read_token() {
    if (!has_token()) throw_error("unexpected end of the DL file; it may be truncated");
    return std::string(reader_.fields()[next_field_++]);
  }

  NodeId parse_integer(std::string_view token, NodeId max) const {
    NodeId value = 0;
    if (std::from_chars(token.begin(), token.end(), value).ptr != token.end() || value < 1 || value > max)
      throw_error(fmt::format("{} is not an integer from 1 to {}", quote(token), max));
    return value;
  }

  void read_header() {
    for (std::string keyword; (keyword = lower_case(read_token())) != "data:";) {
      if (keyword == "n") {
        node_count_ = parse_integer(read_token(), INT32_MAX);
        check_declared_nodes(input_.file.name, node_count_, std::ssize(text_) / 4);
      } else if (keyword == "nm") {
        parse_integer(read_token(), 1);
      } else if (keyword == "format") {
        format_ = lower_case(read_token());
      } else if (keyword == "embedded" || keyword == "embedded:") {
        has_embedded_labels_ = true;
      } else if (keyword == "labels:" && labels_.size() == 0) {
        for (NodeId index = 0; index < node_count_; ++index) {
          if (const std::string label = read_token(); labels_.add(label) != index)
            throw_error(fmt::format("duplicate label {}", quote(label)));
        }
      } else if (keyword != "dl" && keyword != "labels" && keyword != "diagonal" && keyword != "present") {
        throw_error(fmt::format("the DL keyword {} is not supported; export the graph as Pajek or CSV",
                                quote(keyword)));
      }
    }
    if (node_count_ == 0) throw_error("the DL header has no 'n = NODES'");
  }

  std::string get_id(NodeId index) const {
    return index < labels_.size() ? std::string(labels_.strings()[index]) : std::to_string(index + 1);
  }

  NodeId read_node() {
    const std::string token = read_token();
    if (!has_embedded_labels_) return parse_integer(token, node_count_) - 1;
    const NodeId index = labels_.add(token);
    if (index >= node_count_) throw_error(fmt::format("there are more labels than n = {}", node_count_));
    return index;
  }

  void read_matrix() {
    std::vector<NodeId> targets = sequence(node_count_);
    for (NodeId& target : targets) target = has_embedded_labels_ ? read_node() : target;
    for (NodeId row = 0; row < node_count_; ++row) {
      const NodeId source = has_embedded_labels_ ? read_node() : row;
      for (const NodeId target : targets) {
        const std::string weight = read_token();
        if (parse_number(weight) == 0.0) continue;
        tables_.add_edge(reader_.line(), get_id(source), get_id(target), true);
        tables_.edges.set("weight", weight);
      }
    }
    if (has_token()) throw_error(fmt::format("the matrix has more values than n = {} allows", node_count_));
  }

  void read_lists(bool is_edge_list) {
    while (has_token()) {
      const std::size_t field_count = reader_.fields().size();
      if (is_edge_list && field_count - next_field_ > 3)
        throw_error("an edge is two nodes and an optional weight");
      const NodeId source = read_node();
      while (next_field_ < field_count) {
        const NodeId target = read_node();
        tables_.add_edge(reader_.line(), get_id(source), get_id(target), true);
        if (is_edge_list && next_field_ < field_count) tables_.edges.set("weight", read_token());
      }
    }
  }

  const GraphFile& input_;
  std::string text_, format_ = "fullmatrix";
  RecordReader reader_;
  std::size_t next_field_ = 0;
  GraphTables tables_;
  NodeId node_count_ = 0;
  bool has_embedded_labels_ = false;
  Interner labels_;
};

}  // namespace

RawData read_ucinet_dl(const GraphFile& input) { return DlReader(input).read(); }

}  // namespace hiergraph
