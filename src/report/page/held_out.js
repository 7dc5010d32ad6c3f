// Where the model is right and wrong: calibration, rankings and errors, on held-out rows only.

function calibrationChart() {
  const bins = diagnosis.reliability.filter(([count]) => count > 0),
    total = d3.sum(bins, ([count]) => count);
  const gap = d3.sum(bins, ([, claimed, right]) => Math.abs(claimed - right)) / total;
  const noun = diagnosis.kind === "multi" ? "answer" : scoredNoun;
  const points = bins.map(([count, claimed, right]) => [
    claimed / count,
    right / count,
    `${counted(count, noun)} at about ${percent(claimed / count)}\n${percent(right / count)} came true`,
    count,
  ]);
  const [sure, , sureRight] = diagnosis.reliability.at(-1);
  return figure(
    "Calibration",
    `On the diagonal, a probability means what it says. The mean gap is ${(100 * gap).toFixed(1)} points; a dot's area is its share. ` +
      (sure > 0 ? `Of ${counted(sure, "prediction")} at 90% or more, ${percent(sureRight / sure)} came true.` : ""),
    plot(shareAxis("Predicted probability"), shareAxis("Came true"), (svg, x, y) => {
      addLine(svg, x, y, [
        [0, 0],
        [1, 1],
      ]);
      addLine(
        svg,
        x,
        y,
        points.filter(point => point[3] >= 10),
        `${ACCENT}55`,
      ); // smaller bins are mostly noise
      addDots(svg, x, y, points, ACCENT, point => Math.max(2, 10 * Math.sqrt(point[3] / total)));
      return points;
    }),
  );
}

function rankingCharts() {
  const { curve, label } = diagnosis.ranking;
  if (curve.length === 0) return [];
  const [, positives, negatives] = curve.at(-1),
    baseRate = positives / (positives + negatives);
  const [cases, others] = label === undefined ? ["hidden edges", "non-edges"] : [`“${shorten(label, 24)}”`, "others"];
  const tip = (found, wrong) =>
    `The top ${commas(found + wrong)} hold\n${commas(found)} of the ${commas(positives)} ${cases}`;
  const chart = (across, up, points, chance) =>
    plot(shareAxis(across), shareAxis(up), (svg, x, y) => {
      addLine(svg, x, y, chance);
      addLine(svg, x, y, points, ACCENT);
      return points;
    });
  const roc = [[0, 0], ...curve.map(([, found, wrong]) => [wrong / negatives, found / positives, tip(found, wrong)])];
  const precision = curve.map(([, found, wrong]) => [found / positives, found / (found + wrong), tip(found, wrong)]);
  return [
    figure(
      "ROC curve",
      `Down the ranking: the share of ${cases} found, against the share of ${others} let in. Guessing is dashed.`,
      chart(`Share of ${others}`, "Found", roc, [
        [0, 0],
        [1, 1],
      ]),
    ),
    figure(
      "Precision and recall",
      `How pure the ranking is down to each point. Guessing gives ${percent(baseRate)}.` +
        (label === undefined ? " Among all pairs, edges are far rarer than in this sample." : ""),
      chart(`Share of ${cases} found`, "Precision", precision, [
        [0, baseRate],
        [1, baseRate],
      ]),
    ),
  ];
}

function degreeTable() {
  const bands = diagnosis.by_degree;
  const name = ({ from }, i) =>
    i + 1 === bands.length ? `${from} or more` : from < 2 ? `${from}` : `${from} to ${2 * from - 1}`;
  const rows = bands.map(
    (band, i) =>
      band.pairs > 0 && [
        name(band, i),
        commas(band.edges),
        commas(band.pairs - band.edges),
        band.auc === undefined ? "–" : [track({ value: band.auc }), decimals(band.auc)],
      ],
  );
  return figure(
    "By how much is known",
    "Test pairs, by the training edges of the end that has fewer.",
    table(["Known edges", "Hidden edges", "Non-edges", "AUC"], rows.filter(Boolean)),
  );
}

function numberCharts() {
  const { points, rows, error_percentiles: errors } = diagnosis;
  const domain = d3.scaleLinear().domain(d3.extent(points.flat())).nice().domain(),
    format = amountAmong(d3.deviation(points.flat()));
  const marks = points.map(([actual, predicted]) => [
    predicted,
    actual,
    `true: ${format(actual)}\npredicted: ${format(predicted)}`,
  ]);
  const within = errors.slice(0, 99).map((error, i) => [error, (i + 1) / 100, `${i + 1}% are within ${amount(error)}`]);
  return [
    figure(
      "True against predicted",
      `Right answers lie on the diagonal.${points.length < rows ? ` This is a sample of ${commas(points.length)}.` : ""}`,
      plot(
        { title: "Predicted", domain, format },
        { title: "True", domain, format },
        (svg, x, y) => {
          addLine(
            svg,
            x,
            y,
            domain.map(end => [end, end]),
          );
          addDots(svg, x, y, marks, ACCENT, 2.5).attr("opacity", marks.length > 300 ? 0.35 : 0.7);
          return marks;
        },
        320,
      ),
    ),
    figure(
      "Size of the errors",
      `Half are within ${amount(errors[49])}, and nine in ten within ${amount(errors[89])}. The largest is ${amount(errors[99])}.`,
      plot(
        { title: "Absolute error", domain: [0, errors[98] || 1] },
        shareAxis("Share within it"),
        (svg, x, y) => {
          addLine(svg, x, y, [[0, 0], ...within], ACCENT);
          return within;
        },
        320,
      ),
    ),
  ];
}

function timeChart() {
  const periods = diagnosis.over_time;
  const key = ["auc", mainScore].find(key => periods.some(({ scores }) => key in scores));
  if (!key || periods.length < 2) return null;
  const formatTime = diagnosis.has_dates ? seconds => d3.utcFormat("%Y-%m-%d")(new Date(1000 * seconds)) : amount;
  const points = periods
    .filter(({ scores }) => key in scores)
    .map(({ from, to, rows, scores }) => [
      (from + to) / 2,
      scores[key],
      `${formatTime(from)} to ${formatTime(to)}\n${SCORES[key].name} ${scoreText(key, scores[key])} on ${counted(rows, "row")}`,
    ]);
  const values = points.map(([, score]) => score);
  const [start, end] = [periods[0].from, periods.at(-1).to],
    margin = (end - start) / 12;
  return figure(
    "Score over time",
    `${SCORES[key].name} in consecutive periods of the held-out rows. A falling line says that the model ages.`,
    plot(
      { title: "Time", domain: [start - margin, end + margin], format: formatTime },
      { title: SCORES[key].name, domain: [Math.min(key === "auc" ? 0.5 : 0, ...values), 1], format: score => scoreText(key, score) },
      (svg, x, y) => {
        addLine(svg, x, y, points, ACCENT);
        addDots(svg, x, y, points, ACCENT, 3);
        return points;
      },
    ),
  );
}

function heldOutSection() {
  if (!mainScore) return null;
  if (!diagnosis.rows) {
    return el(
      "p",
      "The model file does not record its answers on the held-out rows, and they cannot be had from this data. " +
        "Train the model again to see them here.",
    );
  }
  const scope =
    task === "links"
      ? `Scored on ${scoredRows} and ${counted(diagnosis.rows - scoredCount, "non-edge")}, by a model that knew only the training edges.`
      : isCrossValidated
        ? `Scored on ${scoredRows}, each by a model that did not train on its label.`
        : `Scored on ${scoredRows} only, and on no training label.`;
  return [
    el("p", scope, task === "embedding" && " The answers are those of a linear model on the vectors."),
    el(
      "div.flow",
      diagnosis.over_time && timeChart(),
      diagnosis.labels && diagnosis.kind !== "positives" && classTable(),
      diagnosis.reliability && calibrationChart(),
      diagnosis.confusion && confusionMatrix(),
      diagnosis.ranking && rankingCharts(),
      diagnosis.by_degree && degreeTable(),
      diagnosis.points && numberCharts(),
    ),
  ];
}
