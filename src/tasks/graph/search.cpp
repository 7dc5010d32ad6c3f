#include "tasks/graph/search.h"

#include <algorithm>
#include <ranges>

#include "core/deadline.h"

namespace hiergraph {
namespace {

bool is_linear(const Candidate& candidate) {
  using enum MemberKind;
  return std::ranges::contains(std::array{kLeadNetwork, kLinearOnSums, kLinearOnSubtrees},
                               candidate.member.kind);
}

}  // namespace

GraphSearch::GraphSearch(RunContext context, GraphSearchInput input, const TrialLabels& labels)
    : context_(std::move(context)),
      config_(context_.config),
      input_(std::move(input)),
      coding_(labels.coding),
      split_(labels.split),
      use_logarithm_(labels.use_logarithm),
      scored_graphs_(split_.validation) {
  coding_.fit_scale(input_.rows, split_.train, config_, use_logarithm_);
  targets_ = coding_.encode(input_.rows, config_).values;
  selector_.set_truth(select_rows(targets_, split_.validation), select_rows(targets_, split_.test));
  scored_graphs_.append_range(split_.test);
}

Candidate* GraphSearch::add_candidate(const std::string& name, MemberKind kind, bool is_flat) {
  Config config = kind == MemberKind::kNetwork
                      ? make_graph_network_config(config_, input_.members.get_graphs(), split_.train)
                      : input_.base.config;
  if (is_flat) config.hierarchy = {HierarchyKind::kNone};
  Candidate& candidate = candidates_.emplace_back(EnsembleMember{
      .name = name + (use_logarithm_ ? ", log scale" : ""), .kind = kind, .config = std::move(config)});
  input_.members.prepare(candidate.member, coding_);
  return &candidate;
}

// Returns nullptr if the search has no such candidate.
Candidate* GraphSearch::find_candidate(MemberKind kind) const {
  const auto found =
      std::ranges::find(pool_, kind, [](const Candidate* candidate) { return candidate->member.kind; });
  return found == pool_.end() ? nullptr : *found;
}

void GraphSearch::train_candidate(Candidate& candidate, const std::string& stage,
                                  const CheckpointSlot& slot) {
  EnsembleMember& member = candidate.member;
  const GraphMemberRunner& runner = input_.members;
  const GraphMemberLabels labels{coding_, targets_, split_.train, split_.validation,
                                 make_stop_condition(config_, context_.reporter)};
  context_.reporter.progress(stage, 0);
  if (is_linear(candidate)) {
    Probe probe = runner.fit_linear_model(member, labels);
    member.weights = std::move(probe.weights);
    member.calibration = probe.calibration;
    candidate.validation = probe.validation;
  } else if (candidate.is_network()) {
    const Index step_count =
        *member.config.epochs * divide_up(std::ssize(split_.train), *member.config.batch_graphs);
    double step = 0;
    const Stopwatch stopwatch;
    TrainingResult result = train_graph_network(
        runner.get_network_input(member, coding_), member.config, targets_, split_,
        [&] { context_.reporter.progress(stage, ++step / static_cast<double>(step_count)); }, slot);
    member.weights = std::move(result.weights);
    candidate.history = std::move(result.history);
    network_seconds_ = stopwatch.seconds();
  } else {
    load_or_fit_member(member, slot, [&] {
      member.weights =
          member.kind == MemberKind::kForest
              ? runner.fit_forest(member, labels)
              : runner.fit_boosted_trees(member, find_candidate(MemberKind::kForest)->member.weights, labels);
    });
  }
  candidate.outputs = runner.apply(member, coding_, scored_graphs_);
  trim_heap();
  if (selector_.can_validate()) candidate.validation = selector_.validate_outputs(candidate.outputs);
}

void GraphSearch::train_pool(const CandidatePool& pool, const std::string& stage) {
  train_each(context_.data, config_, std::ssize(pool), [&](Index i) {
    const std::string& name = pool[i]->member.name;
    train_candidate(*pool[i], fmt::format("{}: {}", stage, name), context_.slot / stage / name);
  });
  if (selector_.can_validate()) selector_.calibrate_members(pool, true);
}

// Unless the user chose the training labels, the quick members learn from the validation labels too before
// they are tested. They keep their validation outputs.
void GraphSearch::refit_with_validation_labels(const CandidatePool& pool) {
  if (!selector_.can_validate() || uses_given_split(input_.rows, config_) ||
      config_.labels_per_class.given() || is_out_of_time(config_))
    return;
  std::vector<NodeId> graphs;
  std::ranges::merge(split_.train, split_.validation, std::back_inserter(graphs));
  const GraphMemberLabels labels{coding_, targets_, graphs};
  const std::size_t first = refitted_.size();
  std::ranges::copy_if(pool, std::back_inserter(refitted_), [&](const Candidate* candidate) {
    return (is_linear(*candidate) || candidate->member.kind == MemberKind::kForest) &&
           !std::ranges::contains(refitted_, candidate);
  });
  train_each(context_.data, config_, static_cast<Index>(refitted_.size() - first), [&](Index i) {
    Candidate& candidate = *refitted_[first + i];
    EnsembleMember& member = candidate.member;
    member.weights = is_linear(candidate) ? input_.members.fit_linear_model(member, labels).weights
                                          : input_.members.fit_forest(member, labels);
    const Matrix outputs = input_.members.apply(member, coding_, split_.test);
    std::copy_n(outputs[0], outputs.view().size(), candidate.outputs[std::ssize(split_.validation)]);
  });
}

// Without validation, the linear model that did best in its own cross-validation gets all the weight.
Selection GraphSearch::select(const CandidatePool& pool, Candidate* lead) {
  std::vector<double> weights(pool.size());
  if (selector_.can_validate()) {
    weights = selector_.fit_weights(pool);
  } else {
    weights[std::ranges::max_element(pool, {},
                                     [](const Candidate* candidate) { return candidate->validation.score; }) -
            pool.begin()] = 1;
  }
  CandidatePool weighted;
  for (const auto [candidate, weight] : std::views::zip(pool, weights)) {
    if (weight > 0) weighted.push_back(candidate);
  }
  refit_with_validation_labels(weighted);
  return selector_.combine(pool, weights, lead);
}

void GraphSearch::train(Run& run) {
  using enum MemberKind;
  const auto train_wave = [&](const CandidatePool& wave) {
    pool_.append_range(wave);
    train_pool(wave, context_.stage);
  };
  // These come first, so that a short time limit leaves a useful model.
  CandidatePool wave{add_candidate("feature sums", kLinearOnSums, true)};
  if (selector_.can_validate()) wave.push_back(add_candidate("random forest", kForest, true));
  train_wave(wave);

  Candidate* lead = add_candidate("vectors", kLeadNetwork, false);
  if (!is_out_of_time(config_)) {
    wave = {lead};
    if (has_subtrees(input_.base.graph_encoding.pattern_keys))
      wave.push_back(add_candidate("subtree counts", kLinearOnSubtrees, true));
    if (selector_.can_validate()) {
      wave.push_back(add_candidate("boosted trees", kTrees, true));
      wave.push_back(add_candidate("network", kNetwork, false));
    }
    train_wave(wave);
  }
  selection_ = select(pool_, lead);
  if (!std::ranges::contains(selection_.members, lead)) {
    selection_.members.push_back(lead);
    selection_.weights.push_back(0);
  }
  selector_.describe_search(pool_, selection_.evaluation, run);
  run.seconds["network"] += network_seconds_;
  run.recipe = selection_.members[std::ranges::max_element(selection_.weights) - selection_.weights.begin()]
                   ->member.name;
}

// The flat ensemble has a flat UHGR only if the hierarchical one has weight, since it takes as long to train.
void GraphSearch::add_baselines(Run& run) {
  using enum MemberKind;
  CandidatePool flat_pool, flat_forms;
  std::ranges::copy_if(pool_, std::back_inserter(flat_pool), &Candidate::is_flat);
  const Candidate *network = find_candidate(kNetwork), *flat_network = nullptr;
  if (network != nullptr && !network->is_flat())
    flat_network = flat_forms.emplace_back(add_candidate("network", kNetwork, true));
  if (!selection_.lead->is_flat() &&
      selection_.weights[std::ranges::find(selection_.members, selection_.lead) -
                         selection_.members.begin()] > 0) {
    input_.embed_with_flat_uhgr();
    flat_forms.push_back(add_candidate("vectors", kLeadNetwork, true));
  }
  train_pool(flat_forms, "flat baseline");
  flat_pool.append_range(flat_forms);
  selector_.compare_with_flat(selection_.evaluation, select(flat_pool, nullptr).evaluation, run);

  refit_with_validation_labels(pool_);
  for (const auto& [name, candidate] : std::initializer_list<std::pair<const char*, const Candidate*>>{
           {"network", network},
           {"flat_network", flat_network},
           {"boosted_trees", find_candidate(kTrees)},
           {"random_forest", find_candidate(kForest)},
           {"weisfeiler_lehman", find_candidate(kLinearOnSubtrees)},
           {"vectors_only", find_candidate(kLeadNetwork)},
           {"features_only", find_candidate(kLinearOnSums)}}) {
    if (candidate != nullptr)
      run.baselines[name] = selector_.evaluate(candidate->outputs).get_held_out_scores();
  }
}

ModelState GraphSearch::finish() {
  ModelState model = input_.base;
  model.coding = coding_;
  model.calibration = selection_.evaluation.calibration;
  model.members = selection_.take_members();
  if (std::ranges::find(model.members, MemberKind::kLeadNetwork, &EnsembleMember::kind)->weight > 0)
    model.weights.merge(selection_.lead->member.weights);
  return model;
}

}  // namespace hiergraph
