#pragma once

#include "io/formats/formats.h"

namespace hiergraph {

using GraphReader = RawData (*)(GraphFile);

// Returns the reader for the format that the signature or else the extension of `file` identifies, or nullptr
// for a table. Replaces a title above the signature with blank lines. Throws for an unsupported format.
GraphReader detect_graph_format(File& file, Reporter& reporter);

}  // namespace hiergraph
