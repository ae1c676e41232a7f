// Scales, ticks and legends for the charts that cdep.model.chart describes.

const FONT = "system-ui, Segoe UI, Helvetica, Arial, sans-serif";
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size = 11) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function fitted(text, room, size = 11) {
  let [kept, shown] = [[...text], text];
  while (kept.length > 2 && textWidth(shown, size) > room) {
    const middle = Math.floor((kept.length * 2) / 3);
    kept.splice(middle, 1);
    shown = kept.toSpliced(middle, 0, "…").join("");
  }
  return shown;
}

function words(text, x, y, anchor = "middle", more = {}) {
  return svg(
    "text",
    { x, y, "text-anchor": anchor, "dominant-baseline": "central", ...more },
    text,
  );
}

/** The axis's limits, on a log scale where it has one. */
function extent(axis, marks, keys) {
  const warp = axis.log ? Math.log10 : (value) => value;
  if (axis.limits) return axis.limits.map(warp);
  let [low, high] = [Infinity, -Infinity];
  // A square's x2 is its area, and not a place.
  const places = (mark) => keys.slice(0, mark.kind === "squares" ? 1 : 2).map((key) => mark[key]);
  for (const values of marks.flatMap(places).filter(Boolean)) {
    for (const value of Array.from(values, warp).filter(Number.isFinite)) {
      [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  if (low > high) return [0, 1];
  const padding = 0.04 * (high - low) || 1;
  return [low - padding, high + padding];
}

function scale(axis, [low, high], from, to) {
  const warp = axis.log ? Math.log10 : (value) => value;
  const place = (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
  place.inverse = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  return place;
}

/** Pairs of a value and its name; about `count` of them where the axis does not give its own. */
function ticksOf(axis, [low, high], count) {
  if (axis.ticks) return axis.ticks.map((value, at) => [value, axis.names[at]]);
  if (axis.log && high - low < 2) return ratioTicks(10 ** low, 10 ** high, count);
  const rough = (high - low) / Math.max(count, 3.2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = axis.log
    ? Math.ceil(rough)
    : [1, 2, 5, 10].find((m) => m * power >= 0.8 * rough) * power;
  const first = Math.ceil(low / step - 1e-9);
  return range(Math.floor(high / step + 1e-9) - first + 1).map((at) => {
    const exact = (first + at) * step;
    const value = Number((axis.log ? 10 ** exact : exact).toPrecision(6));
    const tiny = value !== 0 && Math.abs(value) < 0.001;
    return [value, tiny ? value.toExponential() : whole(value).replace("-", "−")];
  });
}

/** For a log axis that is too short to hold many powers of ten. */
function ratioTicks(low, high, count) {
  if (high < 6 * low) return ticksOf({}, [low, high], count);
  const power = 10 ** Math.floor(Math.log10(low));
  const values = [1, 2, 5, 10, 20, 50, 100, 200, 500].map((m) => +(m * power).toPrecision(1));
  return values.filter((v) => v >= low && v <= high).map((value) => [value, String(value)]);
}

/** As Column.texts. */
function columnTexts({ forms, numbers, blank }) {
  return forms.map((form, row) => {
    const text = form.replace(/\{(\d):\.(\d)f\}/g, (_, which, digits) =>
      numbers[which][Math.min(row, numbers[which].length - 1)].toFixed(digits),
    );
    return text.includes("NaN") ? blank : text.replaceAll("-", "−");
  });
}

/** The columns, each with its texts and its right edge; and the room that is left between them. */
function layColumns(columns, left, right) {
  const laid = columns.map((column) => {
    const texts = columnTexts(column);
    const widths = [1.15 * textWidth(column.heading), ...texts.map((text) => textWidth(text))];
    return { ...column, texts, width: 11 + Math.max(...widths) };
  });
  for (const column of laid.filter((each) => each.left)) {
    left += column.width;
    column.edge = left - 9;
  }
  for (const column of laid.filter((each) => !each.left).reverse()) {
    column.edge = right;
    right -= column.width;
  }
  return [laid, left, right];
}

/** Where the plotting area lies, given the room that the names on its axes need. */
function frameOf(chart, width) {
  const [xs, ys] = [
    extent(chart.x, chart.marks, ["x", "x2"]),
    extent(chart.y, chart.marks, ["y", "y2"]),
  ];
  const widest = (ticks) => Math.max(0, ...ticks.map(([, name]) => textWidth(name)));
  const yTicks = ticksOf(chart.y, ys, chart.height / 45).map(([v, name]) => [
    v,
    fitted(name, 0.36 * width),
  ]);
  const names = widest(yTicks) + (chart.y.label ? 30 : 12);
  const [columns, left, right] = layColumns(chart.columns, names, width - 12);
  const xTicks = ticksOf(chart.x, xs, (right - left) / 70);
  const x = scale(chart.x, xs, left, right);
  const gap = Math.min(right - left, ...xTicks.slice(1).map(([v], at) => x(v) - x(xTicks[at][0])));
  const slanted = Boolean(chart.x.ticks) && widest(xTicks) > gap - 4;
  const room = slanted ? 0.87 * widest(xTicks) + 16 : xTicks.length ? 22 : 6;
  const top = chart.x.above ? room : chart.title || columns.length ? 24 : 10;
  const bottom = top + chart.height;
  const below = bottom + (chart.x.above ? 6 : room);
  return {
    names,
    columns,
    left,
    right,
    top,
    bottom,
    below,
    xTicks,
    yTicks,
    slanted,
    x,
    y: scale(chart.y, ys, bottom, top),
  };
}

function drawAxes(chart, frame, width) {
  const { left, right, top, bottom, x, y } = frame;
  const rule = (d, stroke) => svg("path", { d, stroke, fill: "none" });
  const group = svg("g", { fill: "#444" });
  for (const [value, name] of frame.yTicks) {
    if (!chart.y.ticks) group.append(rule(`M${left} ${y(value)}H${right}`, "#eceef0"));
    group.append(words(name, frame.names - 6, y(value), "end"));
  }
  for (const { heading, texts, edge } of frame.columns) {
    const cells = texts.map((text, row) => words(text, edge, y(chart.y.ticks[row]), "end"));
    const head = words(heading, edge, top - 10, "end", { "font-weight": 600 });
    group.append(svg("g", { class: "column" }, head, ...cells));
  }
  const [base, away, end] = chart.x.above ? [top, -1, "start"] : [bottom, 1, "end"];
  for (const [value, name] of frame.xTicks) {
    const [across, down] = [x(value), base + away * (frame.slanted ? 8 : 13)];
    const turn = frame.slanted ? { transform: `rotate(-60 ${across} ${down})` } : {};
    group.append(rule(`M${across} ${base}v${4 * away}`, "#888"));
    group.append(words(name, across, down, frame.slanted ? end : "middle", turn));
  }
  if (!chart.cells && frame.xTicks.length)
    group.append(rule(`M${left} ${bottom}H${right}`, "#888"));
  const [middle, level] = [(left + right) / 2, (top + bottom) / 2];
  const centred = (text, down, more) => {
    const shown = fitted(text, width, 12);
    return words(shown, Math.min(middle, width - textWidth(shown, 12) / 2), down, "middle", more);
  };
  const large = { "font-size": 12 };
  group.append(
    centred(chart.x.label, frame.below + 9, large),
    centred(chart.title, 10, { ...large, "font-weight": 600 }),
    words(chart.y.label, 8, level, "middle", { ...large, transform: `rotate(-90 8 ${level})` }),
  );
  return group;
}

/** The legend's nodes, in rows from `top`, and where they end. */
function drawLegend(chart, top, width) {
  const entries = chart.marks
    .filter((mark) => mark.label)
    .map((mark) => [mark.label, 20, () => swatch(mark)]);
  if (chart.cells) entries.push([chart.cells.label, 160, () => colourBar(chart.cells)]);
  const group = svg("g", { fill: "#444" });
  let [across, down] = [4, top + 10];
  for (const [label, size, draw] of entries) {
    const shown = fitted(label, width - size - 10);
    const room = size + 5 + textWidth(shown);
    if (across > 4 && across + room > width) [across, down] = [4, down + 17];
    const transform = `translate(${across} ${down})`;
    group.append(svg("g", { transform }, ...draw(), words(shown, size + 5, 0, "start")));
    across += room + 14;
  }
  return [group, entries.length ? down + 10 : top];
}

function swatch(mark) {
  if (mark.kind === "rings") return [stroked({ ...mark, size: 1.2 }, ring(12, 0, 5))];
  const d = { points: "M12 0h0", boxes: "M6 0h14" }[mark.kind] ?? "M0 0h20";
  const size = { points: 8, boxes: 9 }[mark.kind] ?? mark.size;
  return [stroked({ ...mark, size }, d)];
}

function colourBar(cells) {
  const blocks = range(25).map((at) => {
    const fill = `rgb(${shade(cells, (at / 12 - 1) * cells.limit)})`;
    return svg("rect", { x: 32 + 4 * at, y: -5, width: 4.5, height: 10, fill });
  });
  return [
    words(`−${cells.limit}`, 29, 0, "end"),
    ...blocks,
    words(`${cells.limit}`, 136, 0, "start"),
  ];
}
