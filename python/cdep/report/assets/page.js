// Unpacks the data (see cdep.report.packing) and brings the page to life.

const ARRAYS = {
  float64: Float64Array,
  float32: Float32Array,
  uint32: Uint32Array,
  uint16: Uint16Array,
  uint8: Uint8Array,
};

async function unpack() {
  const text = atob(byId("arrays").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const block = new Uint8Array(await new Response(stream).arrayBuffer());
  return JSON.parse(byId("data").textContent, (_, value) =>
    value?.array ? arrayAt(block, value) : value,
  );
}

function arrayAt(block, { array, start, length, width }) {
  const values = new ARRAYS[array](length);
  const [bytes, size] = [new Uint8Array(values.buffer), values.BYTES_PER_ELEMENT];
  for (let byte = 0; byte < size; byte++)
    for (let at = 0; at < length; at++) bytes[at * size + byte] = block[start + byte * length + at];
  if (!width) return values;
  const number = (code) => (code ? (code % 2 ? code - 1 : -code) / 200 : NaN);
  return Object.assign(new Float32Array(length).map((_, at) => number(values[at])), { width });
}

function drawFigure(figure, views) {
  const [, charts] = views[figure.querySelector("select")?.selectedIndex ?? 0];
  const [grid, holders] = [
    figure.querySelector(".charts"),
    charts.map(() => html("div", { class: "chart" })),
  ];
  grid.classList.toggle("several", charts.length > 1);
  grid.replaceChildren(...holders);
  charts.forEach((chart, at) =>
    drawChart(holders[at], chart, figure.dataset.name, { legend: charts.length === 1 }),
  );
  figure.querySelector(".key").replaceChildren();
  if (charts.length > 1) {
    const [key, height] = drawLegend(charts[0], 0, grid.clientWidth);
    figure.querySelector(".key").append(svg("svg", { width: "100%", height, "font-size": 11 }, key));
  }
}

function makeSortable(table) {
  const body = table.tBodies[0];
  sortOnClick([...table.tHead.rows[0].cells], (column, sign) => {
    const key = ({ cells: { [column]: cell } }) =>
      "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent.trim();
    body.append(...[...body.rows].sort(ordering(key, sign)));
  });
}

const { genes, figures } = await unpack();
genes.names ??= genes.ids;
const table = new GeneTable(genes, openGene);
table.markOpen(table.rows[0] ?? 0);

function openGene(gene) {
  if (gene < 0) return;
  table.markOpen(gene);
  showGene(genes, gene);
  const { top } = byId("gene").getBoundingClientRect();
  if (top < 0 || top > innerHeight - 200) byId("gene").scrollIntoView();
}

let drawnWidth = 0;
function drawAll() {
  const width = document.querySelector("main").clientWidth;
  if (width === drawnWidth) return;
  drawnWidth = width;
  showGene(genes, table.opened);
  for (const figure of document.querySelectorAll("figure")) {
    figure.onchange = () => drawFigure(figure, figures[figure.dataset.name]);
    figure.onchange();
  }
}

addEventListener("gene", ({ detail }) => openGene(genes.ids.indexOf(detail)));
addEventListener("resize", drawAll);
addEventListener("beforeprint", () =>
  document.querySelectorAll("#attention details").forEach((each) => (each.open = true)),
);
for (const chip of document.querySelectorAll("[data-gene]"))
  chip.onclick = () => openGene(genes.ids.indexOf(chip.dataset.gene));
document.querySelectorAll("table.sortable").forEach(makeSortable);
byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("manuscript"));
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl-C";
};
byId("needs-script").remove();
drawAll();
document.body.dataset.ready = "yes";
