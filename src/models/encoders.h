#pragma once

#include "models/layer.h"

namespace hiergraph {

// Passes messages within each level, with one set of weights for all levels.
struct Encoder {
  EncoderKind kind;
  Signal (*encode)(Layer&);
  bool needs_input_map;  // its input must be dense, and as wide as its output
};

const Encoder& find_encoder(EncoderKind kind);

}  // namespace hiergraph
