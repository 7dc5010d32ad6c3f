// How much each level of the hierarchy contributes.

// Of whole percents.
function percentile(column, share) {
  const counts = new Array(101).fill(0);
  for (const value of column) counts[value]++;
  let below = 0;
  return counts.findIndex(count => (below += count) >= share * column.length) / 100;
}

function attentionLevels() {
  const layers = results.layer_weights,
    { weights } = pictures.nodes,
    isShared = summary.recipe.top_down === "levels";
  const rows = weights.map((column, level) => {
    const value = d3.mean(layers, layer => layer[level]);
    const note = level > 0 && !isSampled() && counted(pictures.levels[level - 1].size.length, ...GROUP);
    return {
      name: levelName(level),
      note,
      value,
      text: percent(value),
      range: !isShared && [0.1, 0.9].map(share => percentile(column, share)),
    };
  });
  const chart = el("div"),
    key = el("p.note", { style: { marginTop: "10px" } });
  const show = item => {
    const isNode = item.level === 0;
    fill(
      chart,
      bars(rows.map((row, level) => ({ ...row, marker: isNode ? weights[level][item.start] / 100 : undefined }))),
    );
    fill(
      key,
      isNode
        ? [swatch(WARM), `The marks are the weights of ${shorten(itemName(item), 60)}.`]
        : "Choose a node on the map to mark its own weights.",
    );
  };
  show(selection.item);
  selection.listeners.push(show);
  return [
    el(
      "p",
      `In each layer, a node mixes its own message with those of its ${GROUP[1]}, which together get `,
      el("strong", percent(1 - rows[0].value)),
      " of the weight. ",
      isShared && "This recipe learns one weight a level, which all nodes share. ",
      !isShared && `Equal weights would give them ${percent(1 - 1 / rows.length)}. `,
      task === "links" &&
        summary.recipe.decoder === "pairs" &&
        "That is for the vectors; the pair scores also read the hierarchy directly. ",
      "Weights show what the model listens to. Only the flat baseline shows whether that helps.",
    ),
    el(
      "div.columns",
      figure(
        "Top-down weights",
        `The mean over all nodes and layers.${isShared ? "" : " Whiskers span the middle 80% of the nodes."}`,
        chart,
        key,
      ),
      layers.length > 1 &&
        figure(
          "In each layer",
          "The mean over all nodes.",
          table(
            ["Layer", "Itself", ...rows.slice(1).map(({ name }) => name)],
            layers.map((layer, i) => [`${i + 1}`, ...layer.map(percent)]),
          ),
        ),
    ),
  ];
}

function clusterLevels() {
  const hasNmi = "nmi" in summary.clusters[0];
  const share = value => [track({ value }), value.toFixed(2)];
  const rows = summary.clusters.map((level, i) => [
    levelName(i + 1),
    commas(summary.levels[i + 1]),
    share(level.modularity),
    share(level.connected),
    ...(hasNmi ? [share(level.nmi)] : []),
    `${Math.round(d3.mean(pictures.nodes.certainty[i]))}%`,
  ]);
  return [
    el(
      "p",
      "UHGR learns its clusters, and passes nothing back down, so its levels have no weights. These say how good the clusters of training were. ",
      "Modularity is 0 for random groups and nears 1 for separate ones. Connected is the share of nodes in their cluster's largest piece. ",
      hasNmi && "NMI is the agreement with the labels. ",
      "Certainty is a node's mean probability of its cluster.",
    ),
    table(["Level", "Clusters", "Modularity", "Connected", ...(hasNmi ? ["NMI"] : []), "Certainty"], rows),
  ];
}

function levelsSection() {
  if (results.layer_weights) return attentionLevels();
  if (summary.clusters && pictures.nodes.certainty) return clusterLevels();
  if (!results.flat && (task === "edges" || isPointInTime))
    return el("p", "The model reads aggregates over the communities beside its other inputs, so no share can be given for a level. The flat baseline shows whether the levels help.");
  if (!results.flat && summary.recipe.architecture === "multilevel")
    return el("p", "The network adds a learned message from each level to a node's own, so no share can be given for a level. The flat baseline shows whether the levels help.");
  return el(
    "p",
    results.flat
      ? "The model is flat: no level above the nodes contributes. " +
          (summary.search.some(trial => trial.hierarchical)
            ? "Recipes with a hierarchy were tried, and validated no better; train with --hierarchy louvain to keep one."
            : "")
      : `${summary.recipe.layers === 0 ? "This recipe has no layers that pass messages" : "This graph has no communities"}, so the levels have no weights.`,
  );
}
