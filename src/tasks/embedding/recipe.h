#pragma once

#include "preprocessing/features.h"

namespace hiergraph {

// UHGR's settings for this data, with the user's options in force and the cluster counts settled. No label
// has a say. Refuses options that do not apply, and clusters that would not fit in memory.
Config embedding_recipe(const Dataset& data, const FeatureEncoding& encoding, const Config& given);

// Returns whether the default fits the first layer by `initialize_by_contrast`. That removes noise from
// sparse counts where there are few nodes to learn from, and loses information elsewhere.
bool uses_community_contrast(const Dataset& data, const FeatureEncoding& encoding);

}  // namespace hiergraph
