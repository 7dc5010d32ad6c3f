// The result in words, and what limits it.

// The accuracy of always answering the commonest class of the held-out rows.
const commonestShare = diagnosis.confusion && d3.max(diagnosis.labels, label => label.actual) / diagnosis.rows;

// Accuracy would flatter a model where nearly all rows are of one class.
const mainScore = (
  commonestShare > 0.8 ? ["auc", "accuracy"] : [`recall_at_${cutoffs[0]}`, "accuracy", "micro_f1", "r2", "auc", "rmse"]
).find(key => key in ownScores);

// The delta method for 1 - R² = mean(error²) / mean(deviation²).
function r2Variance() {
  const { points, rows } = diagnosis,
    mean = d3.mean(points, ([actual]) => actual);
  const squares = points.map(([actual, predicted]) => [(actual - predicted) ** 2, (actual - mean) ** 2]);
  const [errors, spread] = [0, 1].map(i => d3.mean(squares, pair => pair[i]));
  return d3.variance(squares, ([error, deviation]) => (error - (errors / spread) * deviation) / spread) / rows;
}

// A 95% interval from the number of held-out rows, or none. Wilson's for accuracy; the AUC has Hanley and
// McNeil's variance.
function interval(key) {
  const p = ownScores[key],
    z = 1.96;
  const wilson = n =>
    [-1, 1].map(
      sign =>
        (p + (z * z) / (2 * n) + sign * z * Math.sqrt((p * (1 - p)) / n + (z * z) / (4 * n * n))) / (1 + (z * z) / n),
    );
  const normal = (variance, floor) => [
    Math.max(floor, p - z * Math.sqrt(variance)),
    Math.min(1, p + z * Math.sqrt(variance)),
  ];
  if (key === "accuracy") return wilson(scoredCount);
  if (key === "r2" && diagnosis.points?.length > 2) return normal(r2Variance(), -Infinity);
  const [, positives, negatives] = diagnosis.ranking?.curve.at(-1) ?? [];
  if (key !== "auc" || !positives) return undefined;
  if (p === 1) return wilson(Math.min(positives, negatives)); // that variance would be zero
  const variance =
    (p * (1 - p) + (positives - 1) * (p / (2 - p) - p * p) + (negatives - 1) * ((2 * p * p) / (1 + p) - p * p)) /
    (positives * negatives);
  return normal(variance, 0);
}

// 1 if the model is clearly ahead of this score, -1 if clearly behind, and 0 if noise could explain the gap.
function standing(other) {
  const own = ownScores[mainScore],
    isError = SCORES[mainScore].isError;
  const slack = (isError ? own : 1) / Math.sqrt(scoredCount); // the widest interval that a share can have
  const [low, high] = interval(mainScore) ?? [own - slack, own + slack];
  const margin = Math.max(own - low, high - own); // near 1 the interval is lopsided, and the other score is noisy too
  return Math.abs(own - other) > margin ? Math.sign(isError ? other - own : own - other) : 0;
}

function verdict() {
  const own = el("strong", scoreText(mainScore, ownScores[mainScore]));
  const who = task === "embedding" ? "a linear model on the vectors" : "the model";
  const label = diagnosis.ranking?.label;
  const ranked =
    task === "links"
      ? "a hidden edge above a non-edge"
      : label === undefined
        ? "a true case above a false one"
        : `${scoredNoun === "edge" ? "an" : "a"} ${scoredNoun} that is ${quoted(label)} above one that is not`;
  const claim = {
    accuracy: [`${who} is right `, own, " of the time."],
    micro_f1: [`${who} finds the labels with a micro F1 of `, own, "."],
    r2: [`${who} reaches an R² of `, own, `, and is off by ${amount(ownScores.mae)} on average.`],
    auc: [`${who} ranks ${ranked} ${percent(ownScores.auc)} of the time: an AUC of `, own, "."],
    [`recall_at_${cutoffs[0]}`]: [`a node's top ${cutoffs[0]} holds `, own, " of its hidden edges on average."],
    rmse: [`${who} has a root mean square error of `, own, "."],
  }[mainScore];
  const sign = SCORES[mainScore].isError ? -1 : 1;
  const [best] = baselines
    .filter(({ scores }) => mainScore in scores)
    .sort((a, b) => sign * (b.scores[mainScore] - a.scores[mainScore]));
  if (!best) return [`On ${scoredRows}, `, claim];
  const other = best.scores[mainScore],
    isTied = scoreText(mainScore, other) === own.textContent;
  const relation = isTied ? "level with" : sign * (ownScores[mainScore] - other) > 0 ? "ahead of" : "behind";
  return [
    `On ${scoredRows}, `,
    claim,
    ` That is ${relation} the best baseline (${best.name}, ${scoreText(mainScore, other)})`,
    isTied || standing(other) !== 0 ? "." : ", but the gap could be chance.",
  ];
}

// A good score can hide that some answer is never given.
function neverAnsweredRemark() {
  const missed = (diagnosis.labels ?? [])
    .filter(({ actual, predicted }) => actual > 0 && predicted === 0)
    .sort((a, b) => b.actual - a.actual);
  if (missed.length === 0 || diagnosis.kind === "positives") return null;
  const others = missed.length > 1 ? `, nor ${counted(missed.length - 1, "other label")}` : "";
  return [
    "caution",
    `It never answers ${quoted(missed[0].name)}, the label of ${commas(missed[0].actual)} of these ${scoredNoun}s${others}.`,
  ];
}

// A model of nodes stores the conclusion of a paired test, which its summary prints too.
function hierarchyRemark() {
  const effect = summary.hierarchy_effect,
    metric = effect?.metric ?? mainScore,
    flat = summary.baselines.flat?.[metric];
  if (results.flat && !effect) return ["plain", "The model is flat: it uses no hierarchy."];
  if (flat === undefined) return null;
  const score = `a flat model scores ${scoreText(metric, flat)}${metric === mainScore ? "" : ` in ${SCORES[metric].name}`}`;
  return [
    ["caution", `The hierarchy hurts here: ${score}.`],
    ["plain", `The hierarchy makes no clear difference: ${score}.`],
    ["good", `The hierarchy helps: ${score}.`],
  ][effect ? ["hurts", "unclear", "helps"].indexOf(effect.conclusion) : standing(flat) + 1];
}

// The sources without a history are ranked from popularity and features alone.
function historyRemark() {
  const fraction = ownScores.sources_without_history;
  if (fraction === undefined) return null;
  const [known, unknown] = ["with", "without"].map(word => scoreText(mainScore, ownScores[`${mainScore}_${word}_history`]));
  return [
    "plain",
    fraction === 1
      ? "None of the tested nodes had an edge before."
      : `${SCORES[mainScore].name} is ${known} for nodes that had edges before, and ${unknown} for the ${percent(fraction)} that had none.`,
  ];
}

// Each is [tone, text].
function remarks() {
  const range = interval(mainScore),
    deviation = summary.test_deviation[mainScore],
    runs = summary.runs.length;
  const shown = value => scoreText(mainScore, value);
  const { label, curve } = diagnosis.ranking ?? {},
    [, cases] = curve?.at(-1) ?? [];
  const isRare = mainScore === "auc" && label !== undefined && cases < 20;
  const isFew = isRare || scoredCount < 100;
  const few = `That is a small sample${isRare ? `, with ${commas(cases)} of ${quoted(label)}` : ""}. `;
  return [
    !isTested && [
      "caution",
      "There was no test part. Validation also guided training, so these scores are optimistic.",
    ],
    range && [
      isFew ? "caution" : "plain",
      `${isFew ? few : ""}On other such ${scoredNoun}s, expect ${range.map(shown).join(" to ")} (a 95% interval).`,
    ],
    !range && isFew && ["caution", "That is a small sample, so the scores are rough."],
    deviation !== undefined && [
      "plain",
      `Scores are means over ${isCrossValidated ? "the folds" : counted(runs, "run")}, ` +
        `with a standard deviation of ${shown(deviation)}.${runs > 1 ? " The rest of this page is about the first run." : ""}`,
    ],
    commonestShare && [
      ownScores.accuracy > commonestShare ? "plain" : "caution",
      `Always answering the commonest class would be right ${percent(commonestShare)} of the time` +
        (mainScore === "accuracy" ? "." : `; the model's accuracy is ${percent(ownScores.accuracy)}.`),
    ],
    neverAnsweredRemark(),
    historyRemark(),
    ownScores.r2 <= 0 && ["caution", "The model does no better than always answering the mean."],
    "hits_at_10" in ownScores && [
      "plain",
      `Against all of a node's candidates, a hidden edge is among the ten best ${percent(ownScores.hits_at_10)} of the time.`,
    ],
    results.labels?.kind === "positives" && [
      "plain",
      "Only positives are known. All others count as false, so finding a new one counts against these scores.",
    ],
    hierarchyRemark(),
    summary.reached_time_limit && ["caution", "A time limit stopped the training, so a longer run may do better."],
    task === "graphs" &&
      !summary.ensemble &&
      ["subtree counts", "feature sums"].includes(summary.recipe.name) && [
        "plain",
        `Predictions come from ${summary.recipe.name}, which validated best, and not from the vectors and clusters below.`,
      ],
    Object.keys(summary.baselines).length === 0 && [
      "caution",
      "No baselines were trained, so a simpler method may do as well.",
    ],
  ].filter(Boolean);
}
