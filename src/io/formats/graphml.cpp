// GraphML 1.0. Nested graphs are flattened, and several graphs in one file are a collection.

#include <map>

#include "io/formats/xml.h"

namespace hiergraph {
namespace {

class GraphmlReader {
 public:
  explicit GraphmlReader(XmlGraph& graph) : graph_(graph), tables_(graph.tables) {}

  void read(pugi::xml_node root) {
    std::vector<pugi::xml_node> graphs;
    for (const pugi::xml_node child : root) {
      if (local_name(child) == "key") read_key(child);
      if (local_name(child) == "graph") graphs.push_back(child);
    }
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      if (graphs.size() > 1) member_of_ = graphs[i].attribute("id").as_string(std::to_string(i + 1).c_str());
      read_graph(graphs[i], 0);
    }
  }

 private:
  void read_key(pugi::xml_node key) {
    const std::string_view id = graph_.required(key, "id"), domain = key.attribute("for").as_string("all");
    const std::string_view name = names_[id] =
        key.attribute("yfiles.type") ? "" : key.attribute("attr.name").as_string(key.attribute("id").value());
    if (id == name && (id == "r" || id == "size") && domain == "node") graph_.has_gephi_keys = true;
    const bool is_text = std::string_view(key.attribute("attr.type").value()) == "string";
    if (is_text && domain != "edge") tables_.nodes.declare_text(name);
    if (is_text && domain != "node") tables_.edges.declare_text(name);
    const pugi::xml_node fallback = child_named(key, "default");
    if (!fallback || name.empty()) return;
    if (domain == "node" || domain == "all") tables_.nodes.set_default(name, fallback.text().get());
    if (domain == "edge" || domain == "all") tables_.edges.set_default(name, fallback.text().get());
  }

  void read_data(pugi::xml_node element, TableBuilder& table) {
    if (!member_of_.empty()) table.set("graph", member_of_);
    for (const pugi::xml_node data : element) {
      if (local_name(data) != "data") continue;
      const std::string_view key = graph_.required(data, "key");
      const auto found = names_.find(key);
      const std::string_view name = found == names_.end() ? key : found->second;
      if (!name.empty()) {
        table.set(name, data.text().get());
      } else if (&table == &tables_.nodes) {  // yEd's drawing of the node
        tables_.set_caption(
            data.find_node([](pugi::xml_node part) { return local_name(part) == "NodeLabel"; }).text().get());
      }
    }
  }

  void read_graph(pugi::xml_node element, int depth) {
    graph_.check_nesting(element, depth);
    const bool directed = std::string_view(element.attribute("edgedefault").value()) != "undirected";
    for (const pugi::xml_node child : element) {
      const std::string_view kind = local_name(child);
      // As in NetworkX and igraph, a node may be declared again. Its first data count.
      if (kind == "node" &&
          declared_.add(member_of_ + '\0' + child.attribute("id").value()) == tables_.nodes.rows()) {
        tables_.nodes.add_row(graph_.line_of(child), {graph_.required(child, "id")});
        read_data(child, tables_.nodes);
      } else if (kind == "edge") {
        tables_.add_edge(graph_.line_of(child), graph_.required(child, "source"),
                         graph_.required(child, "target"), child.attribute("directed").as_bool(directed));
        read_data(child, tables_.edges);
      } else if (kind == "hyperedge") {
        refuse("{}, line {}: hyperedges cannot be read; write each as a node with an edge to each member",
               graph_.input.file.name, graph_.line_of(child));
      }
      if (const pugi::xml_node inner = child_named(child, "graph"); inner && kind != "data")
        read_graph(inner, depth + 1);
    }
  }

  XmlGraph& graph_;
  GraphTables& tables_;
  std::map<std::string_view, std::string_view> names_;  // of the keys; blank for drawings
  std::string member_of_;
  Interner declared_;
};

}  // namespace

void read_graphml(pugi::xml_node root, XmlGraph& graph) { GraphmlReader(graph).read(root); }

}  // namespace hiergraph
