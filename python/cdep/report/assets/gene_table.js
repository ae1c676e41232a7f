// The gene table: search, filters, sorting, pages and download.

const PAGE = 20;
const RUN_FDR = Number(byId("threshold").querySelector("[selected]").value);
const DIRECTION_WORDS = { up: "▲ up", down: "▼ down", both: "◆ both" };

const fdrOf = (method, gene) => Math.min(method.fdr_up[gene], method.fdr_down[gene]);
const isCalled = (genes, method, gene, threshold = RUN_FDR) =>
  fdrOf(method, gene) <= threshold && genes.large[gene];

function directionOf(method, gene, threshold) {
  const [up, down] = [method.fdr_up[gene], method.fdr_down[gene]];
  if (Math.max(up, down) <= threshold && Math.max(up, down) < 1) return "both";
  const isUp = Math.min(up, down) <= threshold && up !== down ? up < down : method.is_up[gene];
  return isUp ? "up" : "down";
}

/** A direction is coloured only where it is significant. */
function directionLabel(genes, method, gene, threshold = RUN_FDR) {
  const direction = directionOf(method, gene, threshold);
  return html(
    "span",
    { class: isCalled(genes, method, gene, threshold) ? direction : "quiet" },
    DIRECTION_WORDS[direction],
  );
}

/** As cdep.formats.tsv.as_text: a leading apostrophe keeps a name from becoming a formula. */
function csvCell(value) {
  if (typeof value === "number")
    return Number.isNaN(value) ? "" : String(Number(value.toPrecision(6)));
  return `"${value.replace(/^(?= *[=+\-@\t\r\n'])/, "'").replaceAll('"', '""')}"`;
}

class GeneTable {
  constructor(genes, onOpen) {
    Object.assign(this, { genes, onOpen, order: null, opened: -1 });
    this.columns = this.describeColumns();
    this.keys = genes.ids.map((id, gene) => [id.toLowerCase(), genes.names[gene].toLowerCase()]);
    const headings = this.columns.map(({ title, style, help = "" }) =>
      html("th", { class: style, title: help }, title),
    );
    byId("gene-table").tHead.append(html("tr", {}, ...headings));
    sortOnClick(headings, (column, sign) => {
      this.order = ordering(this.columns[column].key, sign);
      this.refresh();
    });
    for (const id of ["search", "method", "threshold", "direction"])
      byId(id).oninput = () => this.refresh();
    for (const id of ["method", "threshold", "direction"]) byId(id).onchange = () => this.refresh();
    byId("previous").onclick = () => this.show(this.start - PAGE);
    byId("next").onclick = () => this.show(this.start + PAGE);
    byId("download").onclick = () =>
      download(`${this.method.name}_genes.csv`, "text/csv", this.csv());
    const first = genes.methods.findIndex((m) => genes.ids.some((_, g) => isCalled(genes, m, g)));
    if (first < 0) byId("threshold").value = "all";
    else byId("method").selectedIndex = first;
    this.refresh();
  }

  get method() {
    return this.genes.methods[byId("method").selectedIndex];
  }

  /** The FDR at which a direction counts as significant. */
  get level() {
    return Number(byId("threshold").value) || RUN_FDR;
  }

  describeColumns() {
    const {
      ids,
      names,
      change,
      studies_up: up,
      studies_down: down,
      studies_measured: measured,
    } = this.genes;
    const direction = (gene) => directionOf(this.method, gene, this.level);
    const agreeing = (gene) =>
      ({ up: up[gene], down: down[gene] })[direction(gene)] ?? Math.max(up[gene], down[gene]);
    const columns = [
      {
        title: "Gene",
        style: "",
        key: (g) => names[g],
        cell: (g) => html("button", { title: names[g] }, names[g]),
      },
      { title: "Id", style: "quiet", key: (g) => ids[g], cell: (g) => ids[g] },
      {
        title: "Direction",
        style: "",
        key: direction,
        cell: (g) => directionLabel(this.genes, this.method, g, this.level),
      },
      {
        title: "FDR",
        style: "number",
        key: (g) => this.method.rank[g],
        cell: (g) => brief(fdrOf(this.method, g)),
      },
      {
        title: this.genes.effect.short,
        style: "number",
        key: (g) => change[g],
        cell: (g) => signed(change[g]),
        help: this.genes.effect.help,
      },
      {
        title: "Agree",
        style: "number",
        key: agreeing,
        cell: (g) => `${agreeing(g)} of ${measured[g]}`,
        help: "Studies whose change has this direction, of those that measured the gene",
      },
    ];
    return columns.filter(({ title }) => title !== "Id" || names !== ids);
  }

  /** A search looks through all genes, significant or not, and puts exact matches first. */
  refresh() {
    const terms = byId("search")
      .value.toLowerCase()
      .split(/[\s,;]+/)
      .filter(Boolean);
    const [method, side] = [this.method, byId("direction").value];
    const all = byId("threshold").value === "all";
    const exact = new Set(terms);
    const isExact = (gene) => this.keys[gene].some((key) => exact.has(key));
    const matches = (gene) =>
      this.keys[gene].some((key) => terms.some((term) => key.includes(term)));
    const called = (gene) => all || isCalled(this.genes, method, gene, this.level);
    const passes = terms.length ? matches : called;
    const onSide = (gene) =>
      !side || [side, "both"].includes(directionOf(method, gene, this.level));
    this.rows = range(this.keys.length).filter((gene) => passes(gene) && onSide(gene));
    this.rows.sort((a, b) => method.rank[a] - method.rank[b]);
    if (this.order) this.rows.sort(this.order);
    if (terms.length)
      this.rows = [...this.rows.filter(isExact), ...this.rows.filter((gene) => !isExact(gene))];
    byId("threshold").disabled = terms.length > 0;
    this.show(0);
  }

  show(start) {
    this.start = start;
    const [total, page] = [this.rows.length, this.rows.slice(start, start + PAGE)];
    const rows = page.map((gene) => {
      const cells = this.columns.map(({ style, cell }) => html("td", { class: style }, cell(gene)));
      const row = html("tr", { class: gene === this.opened ? "open" : "" }, ...cells);
      row.onclick = () => this.onOpen(gene);
      return row;
    });
    byId("gene-table").tBodies[0].replaceChildren(...rows);
    byId("count").textContent = total
      ? `${whole(start + 1)} to ${whole(start + page.length)} of ${whole(total)}`
      : "No gene matches";
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + PAGE >= total;
  }

  markOpen(gene) {
    this.opened = gene;
    [...byId("gene-table").tBodies[0].rows].forEach((row, at) =>
      row.classList.toggle("open", this.rows[this.start + at] === gene),
    );
  }

  /** Every row that passes the filters, not only this page's. */
  csv() {
    const { genes, method } = this;
    const of = (values) => (gene) => values[gene];
    const columns = [
      ["gene", of(genes.ids)],
      ...(genes.names === genes.ids ? [] : [["symbol", of(genes.names)]]),
      ["direction", (gene) => directionOf(method, gene, this.level)],
      ["fdr", (gene) => fdrOf(method, gene)],
      [genes.effect.name, of(genes.change)],
      ...["studies_measured", "studies_up", "studies_down"].map((name) => [name, of(genes[name])]),
      ...genes.methods.map((each) => [`${each.name}_fdr`, (gene) => fdrOf(each, gene)]),
    ];
    const lines = this.rows.map((gene) => columns.map(([, value]) => csvCell(value(gene))));
    return `\ufeff${[columns.map(([name]) => name), ...lines].join("\r\n")}\r\n`;
  }
}
