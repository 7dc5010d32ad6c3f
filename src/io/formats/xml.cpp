#include "io/formats/xml.h"

namespace hiergraph {
namespace {

// A character reference can stand for bytes that are not text.
void check_text(const Table& table) {
  for (const Column& column : table.columns) {
    for (Index row = -1; row < table.rows(); ++row) {
      if (find_invalid_utf8(row < 0 ? column.name : column.cells[row]) == std::string_view::npos) continue;
      refuse("{}, line {}: this is not UTF-8 text; name the file's encoding, as in --encoding windows-1252",
             table.name, table.line(std::max<Index>(row, 0)));
    }
  }
}

}  // namespace

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) { return local_name(child) == name; });
}

std::string_view XmlGraph::required(pugi::xml_node element, const char* attribute) {
  const std::string_view value = element.attribute(attribute).value();
  if (value.empty())
    refuse("{}, line {}: this {} has no {}; add it", input.file.name, line_of(element), local_name(element),
           attribute);
  return value;
}

void XmlGraph::check_nesting(pugi::xml_node element, int depth) {
  if (depth > kMaxNesting)
    refuse("{}, line {}: graphs are nested more than {} deep, which is the limit", input.file.name,
           line_of(element), kMaxNesting);
}

// pugixml follows the declared encoding if it is Unicode or Latin-1. It expands no entities of a document
// type.
RawData read_xml_graph(GraphFile input) {
  if (input.config.encoding.given()) decode_text(input.file, *input.config.encoding);
  XmlGraph graph{input};
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(input.file.bytes.data(), input.file.bytes.size(),
                           pugi::parse_default | pugi::parse_trim_pcdata | pugi::parse_embed_pcdata,
                           input.config.encoding.given() ? pugi::encoding_utf8 : pugi::encoding_auto);
  if (parsed.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!parsed)
    refuse("{}, line {}: the XML is damaged or cut off ({}); save it again", input.file.name,
           graph.lines.at(parsed.offset), parsed.description());
  const pugi::xml_node root = document.document_element();
  if (local_name(root) != "graphml" && local_name(root) != "gexf")
    refuse("{} is XML with the root {}, and not GraphML or GEXF; export the graph as one of those",
           input.file.name, quote(local_name(root)));
  (local_name(root) == "gexf" ? read_gexf : read_graphml)(root, graph);
  document.reset();
  RawData raw = graph.tables.finish();
  check_text(raw.edges);
  if (raw.nodes) check_text(*raw.nodes);
  exclude_drawing_attributes(raw, input, graph.has_gephi_keys);
  return raw;
}

}  // namespace hiergraph
