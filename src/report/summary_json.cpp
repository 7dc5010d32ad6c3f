#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "dataset/node_types.h"
#include "models/make_hierarchy.h"
#include "preprocessing/edge_encoding.h"
#include "preprocessing/leakage.h"
#include "preprocessing/split.h"
#include "report/database_summary.h"
#include "report/summaries.h"

namespace hiergraph {

Json data_json(const Dataset& data, Index features) {
  return {{"nodes", data.node_count()},
          {"edges", data.edge_count()},
          {"features", features},
          {"graphs", std::max(data.graphs.count, 1)}};
}

namespace {

Json format_options(const Config& config, OptionGroup group, const TaskSignature& task) {
  Json json = Json::object();
  Config::for_each([&](const OptionInfo& info, auto member) {
    if (info.group == group && (task.rows != RowKind::kEdges || info.applies_to(task.name)))
      json[std::string(info.name)] = to_public_value(info.allowed, *(config.*member));
  });
  return json;
}

// The seeds of one recipe and form are one entry. The heaviest comes first.
Json format_ensemble(const Run& run) {
  const std::vector<EnsembleMember> alone{{.name = run.recipe, .weight = 1, .config = run.config}};
  std::map<std::pair<std::string, bool>, std::pair<double, int>> groups;
  for (const EnsembleMember& member : run.model.members.empty() ? alone : run.model.members) {
    if (member.weight == 0) continue;
    auto& [weight, seed_count] = groups[{member.name, !member.config.is_flat()}];
    weight += member.weight;
    ++seed_count;
  }
  Json::array_t entries;
  for (const auto& [key, value] : groups)
    entries.push_back({{"name", key.first},
                       {"hierarchical", key.second},
                       {"seeds", value.second},
                       {"weight", value.first}});
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Json& entry) { return entry["weight"].get<double>(); });
  return entries;
}

template <class ScoresOf>
Scores mean_of(std::span<const Run> runs, ScoresOf scores_of) {
  std::vector<Scores> each;
  for (const Run& run : runs) each.push_back(scores_of(run));
  return spread_of(each).mean;
}

Spread test_spread(std::span<const Run> runs) {
  std::vector<Scores> each;
  for (const Run& run : runs) {
    if (run.folds.empty()) each.push_back(run.test);
    each.append_range(run.folds);
  }
  return spread_of(each);
}

Json split_json(const std::vector<Part>& split) {
  return {{"train", std::ranges::count(split, Part::kTrain)},
          {"validation", std::ranges::count(split, Part::kValidation)},
          {"test", std::ranges::count(split, Part::kTest)}};
}

Json labels_json(const Dataset& data, const FeatureEncoding& encoding, const Config& config,
                 Reporter& reporter) {
  Json json = {{"labelled", CleanedLabels(data, config).labelled().size()}};
  try {
    const std::vector<NodeId> visible = visible_nodes(data, config);
    const TargetCoding coding = TargetCoding::infer(data, visible, config, reporter);
    json["read_as"] = coding.description();
    notice_giveaways(data, encoding, coding, coding.encode(data, config).values, visible, reporter);
  } catch (const InputError& error) {
    json["problem"] = error.what();
  }
  return json;
}

Index count_feature_columns(const Dataset& data) {
  Index count = column_count(data.features.matrix);
  for (const Column& column : data.features.table.columns)
    count += data.row_name == kTypedRowName && is_blank(column) ? 0 : 1;
  for (const NodeSet& set : data.node_sets) count += set.rows ? count_feature_columns(*set.rows) : 0;
  return count;
}

Json format_matrix(const FeatureEncoding& encoding) {
  return {{"columns", encoding.matrix_width}, {"sparse", encoding.wordlike}};
}

Json format_node_types(const Dataset& data, const FeatureEncoding& encoding) {
  Json types = Json::array();
  for (const auto& [set, type] : std::views::zip(data.node_sets, encoding.match_types(data))) {
    if (type == nullptr) continue;
    Json entry = {
        {"name", set.name},
        {"nodes", set.nodes.size()},
        {"labelled", std::ranges::count_if(set.nodes, [&](NodeId v) { return !data.labels[v].empty(); })},
        {"features", type->width()},
        {"columns", Json::array()}};
    for (const ColumnEncoding& column : type->columns)
      entry["columns"].push_back({{"name", column.name}, {"type", column.description()}});
    if (type->matrix_width > 0) entry["matrix"] = format_matrix(*type);
    types.push_back(std::move(entry));
  }
  return types;
}

Json format_relations(const Dataset& data) {
  std::vector<Index> counts(data.relations.size());
  for (const NodeId relation : data.records.relations) ++counts[relation];
  const auto get_name = [&](NodeType type) { return data.has_named_types ? data.node_sets[type].name : ""; };
  Json relations = Json::array();
  for (const auto& [relation, count] : std::views::zip(data.relations, counts)) {
    relations.push_back({{"name", relation.name},
                         {"edges", count},
                         {"source_type", get_name(relation.source_type)},
                         {"target_type", get_name(relation.target_type)}});
  }
  return relations;
}

// Returns the description of each encoded column, by its name. The elements NAME[i] of a vector also give
// NAME one.
std::unordered_map<std::string, std::string> describe_columns(const FeatureEncoding& encoding) {
  std::unordered_map<std::string, std::string> descriptions;
  for (const ColumnEncoding& column : encoding.columns) descriptions[column.name] = column.description();
  for (const ColumnEncoding& column : encoding.columns)
    descriptions.try_emplace(column.name.substr(0, column.name.rfind('[')), "vector");
  for (const FeatureEncoding& type : encoding.types) {
    for (const auto& [name, description] : describe_columns(type)) {
      std::string& text = descriptions[name];
      text += fmt::format("{}{}: {}", text.empty() ? "" : "; ",
                          type.type_name.empty() ? "no type" : type.type_name, description);
    }
  }
  return descriptions;
}

Json format_columns(const Dataset& data, const FeatureEncoding& of_nodes, const FeatureEncoding& of_edges,
                    const FeatureEncoding& of_graphs) {
  const auto graph_descriptions = describe_columns(of_graphs);
  const auto node_descriptions = describe_columns(of_nodes), edge_descriptions = describe_columns(of_edges);
  Json columns = Json::array();
  // The edge table's columns come first. A graph file gives its node table the same name, but that starts
  // with its ids.
  bool is_of_edges = true;
  for (const ColumnUse& use : data.columns) {
    is_of_edges = is_of_edges && use.table == data.columns[0].table && use.role != ColumnRole::kId;
    Json column = {{"table", use.table}, {"name", use.column}, {"role", get_role_name(use.role)}};
    if (use.role == ColumnRole::kFeature) {
      const bool is_of_graphs = data.per_graph && use.table == data.per_graph->features.table.name &&
                                graph_descriptions.contains(use.column);
      const auto& descriptions = is_of_graphs  ? graph_descriptions
                                 : is_of_edges ? edge_descriptions
                                               : node_descriptions;
      const auto found = descriptions.find(use.column);
      if (found == descriptions.end()) column["role"] = "left out";
      if (found != descriptions.end()) column["type"] = found->second;
    }
    columns.push_back(column);
  }
  return columns;
}

}  // namespace

Json inspection_json(const Dataset& data, const Config& config, Reporter& reporter) {
  FeatureEncoding encoding = FeatureEncoding::fit(data, sequence(data.node_count()), reporter);
  encoding.add_flows(data, sequence(data.node_count()));
  const EdgeEncoding edge_encoding = EdgeEncoding::fit(data, sequence(data.records.size()), reporter);
  const FeatureEncoding graph_encoding =
      data.per_graph ? FeatureEncoding::fit(*data.per_graph, sequence(data.graphs.count), reporter)
                     : FeatureEncoding();
  Index isolated = 0;
  for (NodeId v = 0; v < data.node_count(); ++v) isolated += data.graph.row_size(v) == 0 ? 1 : 0;
  Json json = {{"data", data_json(data, encoding.width())},
               {"weighted", data.edges().is_weighted},
               {"directed", data.edges().is_directed()},
               {"sides", data.sides.empty() ? 1 : 2},
               {"components", connected_components(data.graph).count},
               {"isolated_nodes", isolated},
               {"merged",
                {{"repeats", data.edges().merge_counts.repeats},
                 {"self_loops", data.edges().merge_counts.self_loops},
                 {"too_light", data.edges().merge_counts.too_light}}},
               {"columns", format_columns(data, encoding, edge_encoding.features, graph_encoding)}};
  if (encoding.matrix_width > 0) json["matrix"] = format_matrix(encoding);
  if (data.has_named_types) json["node_types"] = format_node_types(data, encoding);
  if (data.schema) add_database_summary(data, encoding, edge_encoding.features, json);
  if (!data.relations.empty()) json["relations"] = format_relations(data);
  if (edge_encoding.features.width() > 0) json["edge_features"] = edge_encoding.features.width();
  if (!data.records.is_negative.empty())
    json["negative_edges"] = std::ranges::count(data.records.is_negative, 1);
  if (const std::shared_ptr<const Dataset>& rows = data.records.rows) {
    if (!rows->labels.of_node.empty())
      json["edge_labels"] = labels_json(*rows, edge_encoding.features, config, reporter);
    if (!rows->split.empty()) json["edge_split"] = split_json(rows->split);
  }
  if (const std::shared_ptr<const Dataset>& rows = data.queries.rows) {
    json["dated_labels"] = labels_json(*rows, {}, config, reporter);
    if (!rows->split.empty()) json["dated_split"] = split_json(rows->split);
  }
  if (!data.labels.of_node.empty()) json["labels"] = labels_json(data, encoding, config, reporter);
  if (!data.split.empty()) json["split"] = split_json(data.split);
  if (data.per_graph && !data.per_graph->labels.of_node.empty())
    json["graph_labels"] = labels_json(*data.per_graph, graph_encoding, config, reporter);
  if (data.per_graph && !data.per_graph->split.empty())
    json["graph_split"] = split_json(data.per_graph->split);
  return json;
}

Json training_json(const Dataset& data, std::span<const Run> runs) {
  const Run& first = runs[0];
  const Spread test = test_spread(runs);
  Json json = {
      {"data", data_json(data, first.model.encoding.width())},
      {"target", first.target},
      {"levels", first.level_sizes},
      {"modularity", first.modularity},
      {"split",
       {{"name", first.split.name},
        {"train", first.split.train},
        {"validation", first.split.validation},
        {"test", first.split.test}}},
      {"recipe",
       {{"name", first.recipe},
        {"hierarchy", first.config.is_flat() ? "none" : format_hierarchy_source(*first.config.hierarchy)}}},
      {"test", test.mean},
      {"test_deviation", test.deviation},
      {"validation", mean_of(runs, [](const Run& run) { return run.validation; })},
      {"baselines", Json::object()},
      {"runs", Json::array()},
      {"search", Json::array()}};
  json["recipe"].update(format_options(first.config, OptionGroup::kRecipe, first.model.task));
  if (*first.config.batch_nodes > 0) json["recipe"]["batch_nodes"] = *first.config.batch_nodes;
  if (first.model.is_uhgr())
    json["recipe"].update(format_options(first.config, OptionGroup::kPooling, first.model.task));
  for (std::size_t level = 0; level < first.clusters.size(); ++level)
    json["clusters"].push_back(mean_of(runs, [&](const Run& run) { return run.clusters[level]; }));
  for (const auto& baseline : first.baselines) {
    json["baselines"][baseline.first] = mean_of(runs, [&](const Run& run) {
      return run.baselines.contains(baseline.first) ? run.baselines.at(baseline.first) : Scores();
    });
  }
  Index epochs = 0;
  for (const Run& run : runs) {
    for (const Trial& trial : run.trials) epochs += trial.epochs;
    json["runs"].push_back({{"seed", *run.config.seed},
                            {"recipe", run.recipe},
                            {"hierarchical", !run.config.is_flat()},
                            {"validation", run.validation},
                            {"test", run.test}});
  }
  for (const Trial& trial : first.trials) {
    json["search"].push_back(
        {{"recipe", trial.recipe}, {"hierarchical", trial.hierarchical}, {"epochs", trial.epochs}});
    if (trial.validation_score) json["search"].back()["validation_score"] = *trial.validation_score;
  }
  json["epochs"] = epochs;
  if (first.model.task.rows == RowKind::kEdges) {
    json["data"]["edge_rows"] = data.records.size();
    json["data"]["edge_features"] = first.model.edge_encoding.features.width();
  }
  if (const Index feature_count = first.model.graph_encoding.features.width(); feature_count > 0)
    json["data"]["graph_features"] = feature_count;
  if (first.model.task.predicts_labels) json["ensemble"] = format_ensemble(first);
  if (const std::optional<HierarchyEffect> effect = average_hierarchy_effects(runs)) {
    constexpr double kCriticalValue = 2.1;  // of Student's t at 95%, for the jackknife's 20 groups
    const bool is_clear = std::abs(effect->gain) > kCriticalValue * effect->standard_error;
    json["hierarchy_effect"] = {{"metric", effect->metric},
                                {"gain", effect->gain},
                                {"margin", kCriticalValue * effect->standard_error},
                                {"conclusion", !is_clear          ? "unclear"
                                               : effect->gain > 0 ? "helps"
                                                                  : "hurts"}};
  }
  if (std::ranges::any_of(runs, &Run::reached_time_limit)) json["reached_time_limit"] = true;
  return json;
}

Json communities_json(const Dataset& data, const FoundCommunities& found) {
  Json json = {{"data", data_json(data, count_feature_columns(data))},
               {"levels", {data.node_count()}},
               {"groupings", Json::array()}};
  const auto add = [&](const Grouping& grouping) {
    Json entry = {
        {"column", grouping.name}, {"groups", grouping.partition.count}, {"modularity", grouping.modularity}};
    if (grouping.nmi) json["test"]["nmi"] = entry["nmi"] = *grouping.nmi;
    json["groupings"].push_back(entry);
  };
  for (const Grouping& level : found.levels) {
    json["levels"].push_back(level.partition.count);
    json["modularity"] = level.modularity;
    add(level);
  }
  if (found.counted) add(*found.counted);
  return json;
}

Json output_json(const Dataset& data, const ModelState& model, const ResultTable& table) {
  Json json = {
      {"data", data_json(data, model.encoding.width())}, {"rows", table.rows()}, {"columns", Json::array()}};
  for (const ResultTable::Column& column : table.columns) json["columns"].push_back(column.name);
  return json;
}

}  // namespace hiergraph
