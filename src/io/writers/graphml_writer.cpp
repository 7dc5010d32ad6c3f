#include "io/writers/graphml_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "core/error.h"

namespace hiergraph {
namespace {

// XML 1.0 has no way to write the other control characters, or U+FFFE and U+FFFF.
std::string escaped(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool no_character =
        text.substr(i).starts_with("\xEF\xBF\xBE") || text.substr(i).starts_with("\xEF\xBF\xBF");
    if (std::string_view("&<>\"\t\n\r").contains(letter)) {
      out += fmt::format("&#{};", static_cast<int>(letter));
    } else if (no_character || static_cast<unsigned char>(letter) < ' ') {
      refuse("GraphML cannot hold the control character in {}; write a .csv or .jsonl file", quote(text));
    } else {
      out += letter;
    }
  }
  return out;
}

class GraphmlWriter {
 public:
  GraphmlWriter(const ResultTable& table, OutputFile& file)
      : table_(table), subject_(*table.subject), data_(*subject_.data), file_(file) {}

  void write() {
    put("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml "
        "xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n");
    constexpr std::array kTypes{"string", "int", "float", "double"};  // in the order of the variant
    for (std::size_t c = 0; c < table_.columns.size(); ++c) {
      if (is_value(c))
        key(fmt::format("c{}", c), subject_.of_pairs ? "edge" : "node", table_.columns[c].name,
            kTypes.at(table_.columns[c].values.index()));
    }
    if (data_.edges().is_weighted) key("weight", "edge", "weight", "float");
    if (subject_.of_pairs) key("predicted", "edge", "predicted", "boolean");
    put("<graph edgedefault=\"{}\">\n", data_.edges().is_directed() ? "directed" : "undirected");
    write_nodes();
    write_edges();
    put("</graph>\n</graphml>\n");
    file_.write(buffer_);
  }

 private:
  template <class... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Args>(args)...);
    if (buffer_.size() < 1 << 20) return;
    file_.write(buffer_);
    buffer_.clear();
  }

  void key(std::string_view id, std::string_view domain, std::string_view name, std::string_view type) {
    put("<key id=\"{}\" for=\"{}\" attr.name=\"{}\" attr.type=\"{}\"/>\n", id, domain, escaped(name), type);
  }

  bool is_value(std::size_t c) const {
    return c > 0 && !(subject_.of_pairs && table_.columns[c].name == "target");
  }

  // An id that several types or graphs share is told apart by what follows an @.
  std::string id_of(NodeId v) const {
    std::string key = data_.make_key(v);
    if (const NodeSet& set = data_.get_node_set(v); set.key_suffix.size() == 1) key += set.name;
    std::ranges::replace(key, '\0', '@');
    return escaped(key);
  }

  void write_values(Index row) {
    for (std::size_t c = 0; c < table_.columns.size(); ++c) {
      const auto write_value = [&]<class T>(const std::vector<T>& values) {
        if constexpr (std::is_same_v<T, std::string>) {
          if (!values[row].empty()) put("<data key=\"c{}\">{}</data>", c, escaped(values[row]));
        } else if (!std::is_same_v<T, int> || values[row] >= 0) {
          put("<data key=\"c{}\">{}</data>", c, values[row]);
        }
      };
      if (is_value(c)) std::visit(write_value, table_.columns[c].values);
    }
  }

  void write_nodes() {
    const std::vector<NodeId>& nodes = subject_.of_pairs ? data_.output_order : subject_.nodes;
    for (Index row = 0; row < std::ssize(nodes); ++row) {
      put("<node id=\"{}\">", id_of(nodes[row]));
      if (!subject_.of_pairs) write_values(row);
      put("</node>\n");
    }
  }

  void write_edges() {
    const SparseMatrix& edges = data_.get_adjacency();
    const bool is_directed = data_.edges().is_directed();
    const SparseMatrix original_weights =
        build_graph(edges.rows(), data_.edges().merge_counts.capped, {.directed = is_directed});
    for (NodeId v = 0; v < edges.rows(); ++v) {
      const std::string source = id_of(v);
      edges.for_each(v, [&](NodeId u, float weight) {
        // An undirected edge is written once, from the endpoint with the lower type and number.
        if (!is_directed && std::pair(data_.node_types[u], u) < std::pair(data_.node_types[v], v)) return;
        put("<edge source=\"{}\" target=\"{}\">", source, id_of(u));
        if (const Index entry = find_edge(original_weights, v, u); entry >= 0)
          weight = original_weights.values[entry];
        if (data_.edges().is_weighted) put("<data key=\"weight\">{}</data>", weight);
        put("{}</edge>\n", subject_.of_pairs ? "<data key=\"predicted\">false</data>" : "");
      });
    }
    for (Index row = 0; row < std::ssize(subject_.targets); ++row) {
      put("<edge source=\"{}\" target=\"{}\"><data key=\"predicted\">true</data>", id_of(subject_.nodes[row]),
          id_of(subject_.targets[row]));
      write_values(row);
      put("</edge>\n");
    }
  }

  const ResultTable& table_;
  const ResultTable::Subject& subject_;
  const Dataset& data_;
  OutputFile& file_;
  std::string buffer_;
};

}  // namespace

void write_graphml(const ResultTable& table, OutputFile& file) {
  if (!table.subject || !table.subject->data)
    refuse("this table is not about a graph, so it cannot be written as GraphML");
  GraphmlWriter(table, file).write();
}

}  // namespace hiergraph
