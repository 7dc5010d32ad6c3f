#include "models/model_state.h"

#include <algorithm>

namespace hiergraph {

Config storable(const Config& config) {
  Config kept;
  for (const OptionGroup group : {OptionGroup::kReading, OptionGroup::kHierarchy, OptionGroup::kRecipe,
                                  OptionGroup::kPooling, OptionGroup::kResources})
    kept = kept.overridden_by(config.only(group));
  kept.seed = *config.seed;
  kept.label_type = Config().label_type;  // the coding says it
  if (config.hierarchy->kind == HierarchyKind::kTable)
    kept.hierarchy = {config.hierarchy->kind};  // without the path of a table
  return kept;
}

bool ModelState::stores_labels() const {
  if (task.rows == RowKind::kEdges) return false;  // the labels of edges are among the weights
  return takes_labels() || std::ranges::any_of(members, &EnsembleMember::takes_labels);
}

bool ModelState::stores_learned_rows() const {
  return has_learned_rows() || std::ranges::any_of(members, [&](const EnsembleMember& member) {
           return member.kind == MemberKind::kNetwork && has_learned_rows(member.config);
         });
}

}  // namespace hiergraph
