// One gene: its forest plot, its expression in every sample, and each method's verdict.

/** One gene's chart, from a chart whose matrices have a row a gene. */
function rowOf(part, row) {
  if (ArrayBuffer.isView(part))
    return part.width ? part.subarray(row * part.width, (row + 1) * part.width) : part;
  if (Array.isArray(part)) return part.map((each) => rowOf(each, row));
  if (!part || typeof part !== "object") return part;
  return Object.fromEntries(Object.entries(part).map(([key, each]) => [key, rowOf(each, row)]));
}

function addChart(panel, kept, gene, { title, kind, name }) {
  const row = kept.genes.indexOf(gene);
  panel.append(html("h4", {}, title));
  if (row < 0) {
    const some = `This page has that plot for ${whole(kept.genes.length)} leading genes.`;
    panel.append(html("small", {}, `${some} cdep.plots.${kind} draws others.`));
    return;
  }
  const holder = html("div", { class: `chart ${kind}` });
  panel.append(html("div", { class: "scroll tall" }, holder));
  drawChart(holder, rowOf(kept.chart, row), `${name} ${kind}`);
}

function verdict(genes, method, gene) {
  const called = isCalled(genes, method, gene);
  const words = called ? directionLabel(genes, method, gene) : html("small", {}, "not called");
  return html(
    "tr",
    {},
    html("td", {}, method.title),
    html("td", {}, words),
    html("td", { class: "number" }, `FDR ${brief(fdrOf(method, gene))}`),
  );
}

function showGene(genes, gene) {
  const [panel, name, id] = [byId("gene"), genes.names[gene], genes.ids[gene]];
  const counts = `Up in ${genes.studies_up[gene]} and down in ${genes.studies_down[gene]} of the studies; measured in ${genes.studies_measured[gene]}.`;
  panel.replaceChildren(
    html("h3", {}, name, " ", html("small", {}, name === id ? "" : id)),
    html("small", {}, counts),
  );
  addChart(panel, genes.forest, gene, { title: "Effect in each study", kind: "forest", name });
  if (genes.expression)
    addChart(panel, genes.expression, gene, { title: "Every sample", kind: "expression", name });
  const verdicts = genes.methods.map((method) => verdict(genes, method, gene));
  panel.append(html("h4", {}, "By method"), html("table", {}, ...verdicts));
}
