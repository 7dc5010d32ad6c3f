// The result beside its baselines.

const scoreKeys = Object.keys(SCORES).filter(
  key => key in ownScores && !(key === "micro_f1" && "accuracy" in ownScores),
);

function comparisonBars(key) {
  const row = (name, value, more) => ({ name, value, text: scoreText(key, value), ...more });
  const own = ownScores[key],
    deviation = summary.test_deviation[key];
  const rows = [
    row(el("strong", "This model"), own, { range: interval(key) ?? (deviation && [own - deviation, own + deviation]) }),
    ...baselines
      .filter(({ scores }) => key in scores)
      .map(({ name, meaning, scores }) => row(capital(name), scores[key], { note: meaning, colour: OTHER })),
  ];
  const guess = { accuracy: commonestShare, auc: 0.5, r2: 0 }[key];
  if (guess !== undefined) {
    const note = { accuracy: "the commonest class", auc: "a random order", r2: "the mean" }[key];
    rows.push(row("Guessing", guess, { note, colour: "#d3d8df" }));
  }
  const values = rows.map(({ value }) => value);
  const fitsValues = SCORES[key].isError || /^(recall|ndcg)_at_/.test(key);
  const domain = fitsValues ? [0, 1.1 * d3.max(values) || 1] : [Math.max(-1, Math.min(0, ...values)), 1];
  const whisker = rows[0].range
    ? ` The whisker is ${interval(key) ? "a 95% interval" : "one standard deviation"}.`
    : "";
  return [
    bars(rows, domain),
    el(
      "p.note",
      { style: { marginTop: "10px" } },
      `${SCORES[key].name}: ${SCORES[key].meaning.replace(/^./, c => c.toLowerCase())}${whisker}`,
    ),
  ];
}

function scoreTable() {
  const line = (name, scores) => [name, ...scoreKeys.map(key => scoreText(key, scores[key]))];
  return table(
    [isTested ? "Test scores" : "Validation scores", ...scoreKeys.map(key => SCORES[key].name)],
    [line("This model", ownScores), ...baselines.map(({ name, scores }) => line(capital(name), scores))],
  );
}

// For other data, the headline is the score on its own labels, or that there is none.
function otherDataResult() {
  const { rows, scores } = results.unseen ?? { rows: 0, scores: {} };
  const key = [mainScore, ...Object.keys(SCORES)].find(key => key in scores);
  const name = results.name || "the new data";
  return [
    el(
      "p.lead",
      key
        ? [
            `On the ${counted(rows, `labelled ${task === "edges" ? "edge" : ROW}`)} of ${name} that training did not use, ${SCORES[key].name} is `,
            el("strong", scoreText(key, scores[key])),
            ".",
          ]
        : `There is no score for ${name}, so how often its predictions are right is unknown.`,
    ),
    el(
      "div.notice",
      `This is not the data that the model was trained on (${dataLine(summary.data)}). ` +
        `All scores below are for the held-out rows of that data. The map and the pictures are of ${name}.`,
    ),
  ];
}

function resultSection() {
  const otherData = !results.same_data && otherDataResult();
  if (!mainScore) {
    return [
      otherData,
      el("div.lead", "No labels were held out, so there are no scores."),
      el(
        "p",
        task === "embedding"
          ? "The vectors were learned without labels. Judge them by the pictures below, or train again with some labels to score them."
          : "Nothing here says how often the predictions are right. Label more rows and train again to find out.",
      ),
    ];
  }
  const chart = el("div");
  const picker = choices(
    "Score",
    scoreKeys.map(key => SCORES[key].name),
    i => fill(chart, comparisonBars(scoreKeys[i])),
    scoreKeys.indexOf(mainScore),
  );
  return [
    otherData,
    el(
      "div.columns",
      el(
        "div",
        results.same_data ? el("p.lead", verdict()) : el("p", el("strong", "In training: "), verdict()),
        el(
          "ul.remarks",
          remarks().map(([tone, text]) => el(`li.${tone}`, text)),
        ),
      ),
      el("figure", el("div.controls", picker), chart, el("details", el("summary", "All scores"), scoreTable())),
    ),
  ];
}
