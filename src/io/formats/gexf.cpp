// GEXF 1.0 to 1.3. Nested nodes are flattened, a value that changes over time is its first, and drawings are
// passed over.

#include <map>

#include "io/formats/xml.h"

namespace hiergraph {
namespace {

class GexfReader {
 public:
  GexfReader(XmlGraph& graph, pugi::xml_node element)
      : graph_(graph),
        tables_(graph.tables),
        default_type_(element.attribute("defaultedgetype").as_string("undirected")) {}

  // Of the graph, or of a node that holds others.
  void read_parts(pugi::xml_node parent, int depth) {
    graph_.check_nesting(parent, depth);
    for (const pugi::xml_node part : parent) {
      const std::string_view kind = local_name(part);
      if (kind != "attributes" && kind != "nodes" && kind != "edges") continue;
      for (const pugi::xml_node element : part) {
        if (local_name(element) == "attribute")
          read_attribute(element, std::string_view(part.attribute("class").value()) == "edge");
        if (local_name(element) == "node") read_node(element, depth);
        if (local_name(element) == "edge") read_edge(element);
      }
    }
  }

 private:
  using Titles = std::map<std::string_view, std::string_view>;

  void read_attribute(pugi::xml_node attribute, bool of_edges) {
    const std::string_view id = graph_.required(attribute, "id");
    const std::string_view title = (of_edges ? edge_titles_ : node_titles_)[id] =
        attribute.attribute("title").as_string(attribute.attribute("id").value());
    if (std::string_view(attribute.attribute("type").value()) == "string")
      (of_edges ? tables_.edges : tables_.nodes).declare_text(title);
    if (const pugi::xml_node fallback = child_named(attribute, "default"))
      (of_edges ? tables_.edges : tables_.nodes).set_default(title, fallback.text().get());
  }

  static void read_values(pugi::xml_node element, const Titles& titles, TableBuilder& table) {
    for (const pugi::xml_node value : child_named(element, "attvalues")) {
      const std::string_view id =
          value.attribute("for").as_string(value.attribute("id").value());  // "id" before 1.1
      const auto found = titles.find(id);
      if (!id.empty())
        table.set(found == titles.end() ? id : found->second, value.attribute("value").value());
    }
  }

  void read_node(pugi::xml_node node, int depth) {
    const std::string_view id = graph_.required(node, "id");
    tables_.nodes.add_row(graph_.line_of(node), {id});
    tables_.set_caption(node.attribute("label").value());
    read_values(node, node_titles_, tables_.nodes);
    read_parts(node, depth + 1);
  }

  void read_edge(pugi::xml_node edge) {
    const std::string_view type = edge.attribute("type").as_string(default_type_);
    tables_.add_edge(graph_.line_of(edge), graph_.required(edge, "source"), graph_.required(edge, "target"),
                     type == "directed" || type == "dir");
    for (const char* name : {"weight", "label", "start", "timestamp"}) {
      if (const pugi::xml_attribute own = edge.attribute(name)) tables_.edges.set(name, own.value());
    }
    read_values(edge, edge_titles_, tables_.edges);
    if (const pugi::xml_attribute kind = edge.attribute("kind")) tables_.edges.set("relation", kind.value());
  }

  XmlGraph& graph_;
  GraphTables& tables_;
  const char* default_type_;
  Titles node_titles_, edge_titles_;
};

}  // namespace

void read_gexf(pugi::xml_node root, XmlGraph& graph) {
  const pugi::xml_node element = child_named(root, "graph");
  GexfReader(graph, element).read_parts(element, 0);
}

}  // namespace hiergraph
