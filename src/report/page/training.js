// Learning curves, the search and the recipe.

// Each series is [name, colour, column of the history].
function curveChart(title, series, kept) {
  const { epochs } = results.history;
  const lines = series.map(([name, colour, column]) => [
    colour,
    epochs.map(record => [
      record[0],
      record[column],
      `epoch ${record[0]}\n${name.toLowerCase()}: ${amount(record[column])}`,
    ]),
  ]);
  const marks = lines.flatMap(([, points]) => points);
  return plot(
    { title: "Epoch", domain: [1, epochs.at(-1)[0]], whole: true },
    { title, domain: d3.extent(marks, mark => mark[1]) },
    (svg, x, y) => {
      if (kept)
        addLine(
          svg,
          x,
          y,
          y.domain().map(end => [kept, end]),
        );
      for (const [colour, points] of lines) addLine(svg, x, y, points, colour);
      return marks;
    },
  );
}

const isRankedDecoder = cutoffs.length > 0 && summary.recipe.decoder === "pairs";

// What chose the epoch, where that was not the loss; see selection_score.
function selectionName() {
  if (task === "links") return isRankedDecoder ? "Estimated NDCG" : "AUC";
  return results.labels?.classes.length === 2 ? "Mean of accuracy and AUC" : "Accuracy";
}

function learningCurves() {
  const { epochs, best } = results.history;
  if (epochs.length === 0) return [];
  const wasChosen = epochs.some(([, , loss, score]) => loss !== 0 || score !== 0);
  const hasScore = epochs.some(([, , loss, score]) => score !== -loss);
  const hasLoss = wasChosen && !isUhgr && !(task === "links" && hasScore && !isRankedDecoder);
  const series = [["Training", ACCENT, 1], hasLoss && ["Validation", WARM, 2]].filter(Boolean);
  const subject = isUhgr
    ? "UHGR's own loss, which uses no labels. "
    : task === "links" && summary.recipe.decoder === "pairs"
      ? "Of the network that scores pairs. "
      : "";
  const kept = wasChosen ? `The weights of epoch ${best} (dashed) were kept.` : "The last epoch's weights were kept.";
  return [
    figure("Loss", subject + kept, curveChart("Loss", series, wasChosen && best), hasLoss && legend(series)),
    hasScore &&
      figure("Validation score", "This chose the epoch.", curveChart(selectionName(), [["Score", WARM, 3]], best)),
  ];
}

function searchTable() {
  const trials = summary.search.filter(trial => "validation_score" in trial);
  if (trials.length < 2) return null;
  const byLoss = trials.every(trial => trial.validation_score <= 0);
  const members = summary.ensemble ?? [{ name: summary.recipe.name, hierarchical: !results.flat }];
  const isKept = trial => members.some(({ name, hierarchical }) => name === trial.recipe && hierarchical === trial.hierarchical);
  const rows = trials
    .sort((a, b) => b.validation_score - a.validation_score || isKept(b) - isKept(a))
    .map(trial =>
      [
        trial.recipe,
        trial.hierarchical ? "yes" : "no",
        trial.epochs > 0 ? commas(trial.epochs) : "–",
        decimals(Math.abs(trial.validation_score)),
      ].map(text => (isKept(trial) ? el("strong", text) : text)),
    );
  return figure(
    "Recipes tried",
    "Those in bold were kept, by their results on validation. Test labels had no say.",
    table(["Recipe", "Hierarchy", "Epochs", byLoss ? "Loss" : "Score"], rows),
  );
}

const isEnsemble = () =>
  task === "edges" ||
  isPointInTime ||
  (task === "graphs" && summary.ensemble && summary.recipe.name !== "paper") ||
  summary.ensemble?.some(({ name }) => name !== summary.recipe.name);

function recipeFacts() {
  const { recipe, split } = summary;
  const basis = task === "links" ? " on the training edges" : "";
  const flags = Object.entries(recipe)
    .filter(([name]) => name !== "name")
    .map(([name, value]) => [name.replaceAll("_", "-"), `${value}`]);
  return figure(
    "This model",
    "",
    facts([
      isEnsemble() && [
        "Ensemble",
        summary.ensemble
          .map(({ name, hierarchical, weight }) => `${name}${hierarchical ? "" : " (flat)"} ${percent(weight)}`)
          .join(", "),
      ],
      recipe.encoder && [
        isEnsemble() ? "Network of the vectors" : "Network",
        `${isUhgr ? "UHGR" : "HC-GNN"}, ${recipe.encoder} encoder, ${counted(recipe.layers, "layer")}, width ${recipe.width}`,
      ],
      ["Recipe", recipe.name],
      ["Hierarchy", results.flat ? "none" : `${recipe.hierarchy}${basis}: ${summary.levels.map(commas).join(" › ")}`],
      ["Trained on", dataLine(summary.data)],
      ["Target", summary.target],
      split.name && [
        "Split",
        isCrossValidated
          ? split.name
          : `${split.name}: ${commas(split.train)} training, ${commas(split.validation)} validation, ${commas(split.test)} test`,
      ],
      ["Seed", `${summary.runs[0].seed}`],
    ]),
    el("details", el("summary", "All settings"), facts(flags)),
  );
}

const trainingSection = () => el("div.flow", learningCurves(), searchTable(), recipeFacts());
