#include "tasks/link/decoder.h"

#include <cmath>

#include "autograd/ops.h"
#include "models/trees/stored_matrices.h"
#include "preprocessing/column_encoding.h"

namespace hiergraph {
namespace {

constexpr Index kSmallHiddenDim = 32, kLargeHiddenDim = 64;
constexpr Index kMinEdgesForLargeNetwork = 20'000;
constexpr Index kTrainingBatchRows = 2048, kInferenceBatchRows = 48;
constexpr Index kMaxListsPerSource = 4;     // in one step, since the ranking scores are means over sources
constexpr Index kMinValidationEdges = 200;  // with fewer, the last epoch is kept
constexpr int kDecoderEpochs = 6;  // each is a fixed number of steps, after which the weights are validated
constexpr float kRankingWeight = 0.25F;

// The standardization of the features is stored with the weights, as the linear map that it is.
constexpr const char* kInputScale = "decoder.scale";
constexpr const char* kInputShift = "decoder.shift";
constexpr const char* kInputRange = "decoder.range";
constexpr const char* kPriorFeature = "decoder.prior_feature";
constexpr const char* kOutputWeights = "decoder.3.weights";
constexpr const char* kOutputBias = "decoder.3.bias";

// The standardization is folded into the first layer.
nn::Var record_decoder(nn::Tape& tape, nn::Parameters& parameters, Index hidden_dim, nn::Var x, nn::Var scale,
                       nn::Var shift, nn::Var offsets) {
  const auto bias = [&](const char* name) { return parameters.bias(name, hidden_dim); };
  const nn::Var first = parameters.get("decoder.1.weights", x.columns, hidden_dim);
  nn::Var h =
      nn::linear(tape, x, nn::linear(tape, scale, first),
                 {.bias = nn::linear(tape, shift, first, {.bias = bias("decoder.1.bias")}), .relu = true});
  h = nn::linear(tape, h, parameters.get("decoder.2.weights", hidden_dim, hidden_dim),
                 {.bias = bias("decoder.2.bias"), .relu = true});
  return nn::linear(tape, h, parameters.get(kOutputWeights, hidden_dim, 1),
                    {.add = offsets, .bias = parameters.bias(kOutputBias, 1)});
}

std::vector<float> compute_example_logits(const nn::Weights& weights, const Examples& examples) {
  std::vector<float> logits(examples.size());
  const Index feature_count = examples.feature_count;
  parallel_ranges(examples.size(), 256 * kInferenceBatchRows, [&](Index begin, Index end) {
    Decoder(weights, feature_count)
        .compute_logits(
            [&](Index i, float* out) {
              std::copy_n(&examples.features[(begin + i) * feature_count], feature_count, out);
            },
            std::span(logits).subspan(begin, end - begin));
  });
  return logits;
}

// The blocks of a fixed size let the compiler vectorize the loop.
void clamp_row(float* __restrict values, const float* min, const float* max, Index count) {
  for (Index first = 0; first < count; first += kRowPadding) {
    for (Index c = first; c < first + kRowPadding; ++c) {
      const float raised = values[c] < min[c] ? min[c] : values[c];
      values[c] = raised > max[c] ? max[c] : raised;
    }
  }
}

float compute_softplus(float x) { return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x))); }

// Returns the NDCG and the logistic loss. An edge's rank is estimated from the sampled non-edges above it.
Validation validate_logits(const Examples& examples, std::span<const float> logits) {
  double gain = 0, loss = 0, source_count = 0, row_count = 0;
  std::vector<float> weights;
  for (const Examples::Group& group : examples.groups) {
    for (Index row = group.begin; row < group.sampled_end; ++row, ++row_count)
      loss +=
          compute_softplus((row < group.edges_end ? -1.0F : 1.0F) * (logits[row] + examples.offsets[row]));
    if (group.edges_end == group.begin) continue;
    weights.clear();
    for (Index row = group.edges_end; row < group.end; ++row)
      weights.push_back(group.non_edge_weight * std::exp(examples.offsets[row]));
    double source_gain = 0, ideal_gain = 0;
    for (Index edge = group.begin; edge < group.edges_end; ++edge) {
      double rank = 0;
      for (Index row = group.begin; row < group.end; ++row) {
        if (logits[row] > logits[edge]) rank += row < group.edges_end ? 1 : weights[row - group.edges_end];
      }
      source_gain += 1 / std::log2(2 + rank);
      ideal_gain += 1 / std::log2(2 + edge - group.begin);
    }
    gain += source_gain / ideal_gain;
    ++source_count;
  }
  return {gain / source_count, loss / row_count};
}

class DecoderObjective : public Objective {
 public:
  DecoderObjective(const Examples& training, const Examples& validation, Index prior_feature,
                   std::uint64_t seed)
      : training_(training),
        validation_(validation),
        hidden_dim_(training.count_edges() >= kMinEdgesForLargeNetwork ? kLargeHiddenDim : kSmallHiddenDim),
        offsets_(training.offsets),
        order_(sequence(std::ssize(training.groups))),
        random_(seed, "decoder batches") {
    const Index count = training.feature_count;
    Matrix &scale = inputs_[kInputScale] = Matrix(count, count),
           &shift = inputs_[kInputShift] = Matrix(1, count), &range = inputs_[kInputRange] = Matrix(2, count);
    if (training.size() == 0) return;
    const ConstView features{training.features.data(), training.size(), count};
    for (const int bound : {0, 1}) std::ranges::copy(features.row(0), range[bound]);
    for (Index row = 0; row < features.rows; ++row) {
      for (Index c = 0; c < count; ++c) {
        range[0][c] = std::min(range[0][c], features[row][c]);
        range[1][c] = std::max(range[1][c], features[row][c]);
      }
    }
    std::vector<double> values(training.size());
    for (Index c = 0; c < count; ++c) {
      for (Index row = 0; row < features.rows; ++row) values[row] = features[row][c];
      const Standardizer standard = Standardizer::fit(values);
      scale[c][c] = static_cast<float>(1 / standard.deviation);
      shift[0][c] = standard(0);
    }
    (inputs_[kPriorFeature] = Matrix(1, 1))[0][0] = static_cast<float>(prior_feature);
    for (Index row = 0; row < features.rows; ++row) offsets_[row] += features[row][prior_feature];
    values.assign(offsets_.begin(), offsets_.end());
    mean_offset_ = static_cast<float>(Standardizer::fit(values).mean);
  }

  Index fresh_steps() const override {
    constexpr Index kPasses = 6, kMinSteps = 180, kMaxSteps = 3000;  // over all epochs
    return std::clamp(kPasses * training_.size() / kTrainingBatchRows, kMinSteps, kMaxSteps) / kDecoderEpochs;
  }

  void select_step(int /*epoch*/, Index /*step*/) override {
    rows_.clear();
    lists_.clear();
    labels_ = {.columns = 1};
    for (std::size_t i = 0; i < order_.size() && std::ssize(rows_) < kTrainingBatchRows; ++i) {
      if (next_group_ == 0) random_.shuffle(order_);
      add_to_batch(training_.groups[order_[next_group_]]);
      next_group_ = (next_group_ + 1) % std::ssize(order_);
    }
  }

  void record_evaluation(nn::Tape& /*tape*/, nn::Parameters& /*parameters*/) override {}

  void record_loss(nn::Tape& tape, nn::Parameters& parameters, nn::Var loss) override {
    Matrix offsets(std::ssize(rows_), 1);
    for (Index i = 0; i < offsets.rows(); ++i) offsets[i][0] = offsets_[rows_[i]] - mean_offset_;
    const nn::Var logits = record_decoder(
        tape, parameters, hidden_dim_,
        tape.constant(select_rows(
            ConstView{training_.features.data(), training_.size(), training_.feature_count}, rows_)),
        tape.constant(inputs_.at(kInputScale).view()), tape.constant(inputs_.at(kInputShift).view()),
        tape.constant(std::move(offsets)));
    nn::minimize_loss(tape, kernels::LossKind::kLogistic, logits, nn::make_operator(labels_), loss);
    if (lists_.empty()) return;
    const Index list_count = std::ssize(lists_) / kRankingListSize;
    nn::minimize_loss(tape, kernels::LossKind::kSoftmax,
                      nn::transpose(tape, nn::gather_rows(tape, logits, lists_), list_count),
                      nn::make_operator(selection(std::vector<NodeId>(list_count), kRankingListSize)),
                      tape.temporary(1, 1), {.all = kRankingWeight});
  }

  void evaluate(const nn::Weights& weights) override {
    if (validation_.count_edges() >= kMinValidationEdges)
      result_ = validate_logits(validation_, compute_example_logits(complete(weights), validation_));
  }

  std::optional<Validation> validation() override { return result_; }

  // Returns the trained `weights` with the constants of training.
  nn::Weights complete(nn::Weights weights) const {
    weights.insert(inputs_.begin(), inputs_.end());
    weights.at(kOutputBias)[0][0] -= mean_offset_;
    return weights;
  }

 private:
  void add_to_batch(const Examples::Group& group) {
    const auto first = static_cast<NodeId>(rows_.size());
    for (Index row = group.begin; row < group.end; ++row) {
      rows_.push_back(static_cast<NodeId>(row));
      if (row < group.sampled_end) labels_.add(0, row < group.edges_end ? 1 : 0);
      labels_.end_row();
    }
    const auto edge_count = static_cast<NodeId>(group.edges_end - group.begin),
               non_edge_count = static_cast<NodeId>(group.end - group.edges_end);
    if (non_edge_count == 0) return;
    NodeId edge = random_.below(edge_count), non_edge = random_.below(non_edge_count);
    for (Index list = 0; list < std::min<Index>(edge_count, kMaxListsPerSource); ++list) {
      lists_.push_back(first + edge++ % edge_count);
      for (Index i = 1; i < kRankingListSize; ++i)
        lists_.push_back(first + edge_count + non_edge++ % non_edge_count);
    }
  }

  const Examples &training_, &validation_;
  Index hidden_dim_;
  std::vector<float> offsets_;  // of the training rows, with the prior
  std::vector<NodeId> order_;   // of the groups
  Index next_group_ = 0;
  Random random_;
  nn::Weights inputs_;
  float mean_offset_ = 0;
  std::vector<NodeId> rows_, lists_;  // of the batch; the latter are indices into the former
  SparseMatrix labels_;
  std::optional<Validation> result_;
};

}  // namespace

TrainingResult train_decoder(const Examples& training, const Examples& validation, Index prior_feature,
                             std::uint64_t seed, const std::function<void(double)>& progress) {
  DecoderObjective objective(training, validation, prior_feature, seed);
  const auto steps = static_cast<double>(objective.fresh_steps());
  Config config;
  config.seed = static_cast<std::int64_t>(seed);
  config.epochs = kDecoderEpochs;
  config.patience = 0;
  config.learning_rate = 0.12 / std::sqrt(steps);
  config.weight_decay = 8 / static_cast<double>(training.count_edges() + 1);
  config.averaging = 1 - 2 / steps;
  double epoch = 0;
  TrainingResult trained = train(objective, config, [&] { progress(++epoch / kDecoderEpochs); });
  trained.weights = objective.complete(std::move(trained.weights));
  return trained;
}

void shrink_decoder(const Examples& training, nn::Weights& weights) {
  constexpr float kShrinkage = 0.4F;
  Matrix& output_weights = weights.at(kOutputWeights);
  for (Index row = 0; row < output_weights.rows(); ++row) output_weights[row][0] *= kShrinkage;
  const std::vector<float> logits = compute_example_logits(weights, training);
  double shift = 0;
  for (int iteration = 0; iteration < 10; ++iteration) {
    double sum = 1;
    for (const Examples::Group& group : training.groups) {
      for (Index row = group.begin; row < group.sampled_end; ++row)
        sum += 1 / (1 + std::exp(-logits[row] - training.offsets[row] - shift));
    }
    shift += std::log(static_cast<double>(training.count_edges() + 1) / sum);
  }
  weights.at(kOutputBias)[0][0] += static_cast<float>(shift);
}

void calibrate_decoder(const IndexedGraph& graph, std::uint64_t seed, nn::Weights& weights) {
  constexpr Index kSourceCount = 2000, kDrawCount = 100'000;
  constexpr double kMaxShift = 2;  // a graph such as a complete grid may have no missing edges
  const LinkView& view = graph.view;
  const Graph& edges = view.get_targets();
  const Index source_count = std::ssize(view.space.sources()),
              sample_size = std::min(source_count, kSourceCount);
  const double rate = std::min(100.0, static_cast<double>(kDrawCount) / static_cast<double>(sample_size));
  const Examples examples =
      draw_examples(graph, graph_of({}, edges), {.max_sources = sample_size, .rate = rate}, seed);
  const std::vector<float> logits = compute_example_logits(weights, examples);
  const double expected = static_cast<double>(view.space.two_sided() ? edge_count(edges) : edges.entries()) /
                          9 * static_cast<double>(sample_size) / static_cast<double>(source_count);
  double shift = 0;
  for (int iteration = 0; iteration < 5; ++iteration) {
    double sum = 1e-30;
    for (const Examples::Group& group : examples.groups) {
      for (Index row = group.begin; row < group.end && edges.row_size(group.source) > 0; ++row)
        sum += std::exp(examples.offsets[row]) / (1 + std::exp(-logits[row] - shift));
    }
    shift = std::clamp(shift + std::log(expected / sum), -kMaxShift, kMaxShift);
  }
  weights.at(kOutputBias)[0][0] += static_cast<float>(shift);
}

Decoder::Decoder(const nn::Weights& weights, Index feature_count)
    : inputs_(kInferenceBatchRows, feature_count), outputs_(kInferenceBatchRows, 1) {
  if (weights.contains(kInputRange)) range_ = &nn::find_weights(weights, kInputRange, 2, feature_count);
  if (weights.contains(kPriorFeature))
    prior_feature_ =
        to_index(nn::find_weights(weights, kPriorFeature, 1, 1)[0][0], 0, feature_count, kPriorFeature);
  const bool is_large =
      weights.contains(kOutputWeights) && weights.at(kOutputWeights).rows() == kLargeHiddenDim;
  nn::Parameters parameters(tape_, weights);
  const nn::Var scale = parameters.get(kInputScale, feature_count, feature_count),
                shift = parameters.bias(kInputShift, feature_count);
  nn::copy(tape_,
           record_decoder(tape_, parameters, is_large ? kLargeHiddenDim : kSmallHiddenDim,
                          tape_.external(inputs_), scale, shift, {}),
           tape_.external(outputs_));
  pass_ = tape_.end_section();
  tape_.plan();
}

// Features are clamped to their range in training, beyond which the network would extrapolate.
void Decoder::compute_logits(const std::function<void(Index, float*)>& describe, std::span<float> logits) {
  for (Index first = 0; first < std::ssize(logits); first += kInferenceBatchRows) {
    const Index count = std::min(kInferenceBatchRows, std::ssize(logits) - first);
    for (Index i = 0; i < count; ++i) {
      describe(first + i, inputs_[i]);
      if (range_ != nullptr) clamp_row(inputs_[i], (*range_)[0], (*range_)[1], inputs_.columns());
    }
    tape_.run(pass_);
    for (Index i = 0; i < count; ++i)
      logits[first + i] = outputs_[i][0] + (prior_feature_ == kNone ? 0 : inputs_[i][prior_feature_]);
  }
}

}  // namespace hiergraph
