#pragma once

#include <pugixml.hpp>
#include <string_view>

#include "io/formats/graph_tables.h"

namespace hiergraph {

// Without its namespace prefix.
inline std::string_view local_name(pugi::xml_node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name);

// A parsed file, and the tables that are made of it.
struct XmlGraph {
  const GraphFile& input;
  GraphTables tables{input};
  LineCounter lines{input.file.bytes};
  bool has_gephi_keys = false;

  Index line_of(pugi::xml_node element) { return lines.at(element.offset_debug()); }

  // Refuses an element that lacks it.
  std::string_view required(pugi::xml_node element, const char* attribute);

  void check_nesting(pugi::xml_node element, int depth);
};

void read_graphml(pugi::xml_node root, XmlGraph& graph);
void read_gexf(pugi::xml_node root, XmlGraph& graph);

}  // namespace hiergraph
