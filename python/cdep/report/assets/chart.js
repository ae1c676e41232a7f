// Draws a chart as SVG.

const POINTER_REACH = 10;
let chartsDrawn = 0;

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

function shade({ colours, limit, missing }, value) {
  if (Number.isNaN(value)) return channels(missing);
  const place = Math.max(0, Math.min(1, (value / limit + 1) / 2)) * (colours.length - 1);
  const step = Math.min(Math.floor(place), colours.length - 2);
  const [from, to] = [channels(colours[step]), channels(colours[step + 1])];
  return from.map((level, at) => Math.round(level + (to[at] - level) * (place - step)));
}

/** Drawing programs do not all read a colour's fourth channel, so it becomes an opacity. */
function paint(property, colour) {
  const opacity = colour.length > 7 ? parseInt(colour.slice(7), 16) / 255 : 1;
  return { [property]: colour.slice(0, 7), [`${property}-opacity`]: opacity.toFixed(2) };
}

function stroked(mark, d) {
  return svg("path", {
    d,
    fill: "none",
    ...paint("stroke", mark.colour),
    "stroke-width": mark.size,
    "stroke-linejoin": "round",
    "stroke-linecap": mark.kind === "points" ? "round" : "butt",
    "stroke-dasharray": mark.dashed ? "5 3" : "none",
  });
}

function drawSquares(mark, places) {
  const largest = Math.max(...mark.x2.filter((area, at) => area > 0 && !isNaN(mark.y[at])), 1e-9);
  const squares = places.map(([a, b], at) => {
    const side = mark.size * Math.sqrt(Math.max(mark.x2[at] / largest || 0, 0.06));
    return Number.isFinite(a + b) ? `M${a - side / 2} ${b - side / 2}h${side}v${side}h${-side}Z` : "";
  });
  return svg("path", { d: squares.join(""), ...paint("fill", mark.colour) });
}

const ring = (a, b, r) => `M${a - r} ${b}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

function drawMark(mark, { x, y }) {
  const ends = mark.x2 ? [x, y, x, y] : [x, y];
  const keys = ["x", "y", "x2", "y2"];
  const places = range(mark.x.length).map((at) =>
    ends.map((to, k) => +to(mark[keys[k]][at]).toFixed(1)),
  );
  const path = (step) =>
    [...new Set(places.filter((p) => p.every(Number.isFinite)).map(step))].join("");
  const shapes = (step) => svg("path", { d: path(step), ...paint("fill", mark.colour) });
  switch (mark.kind) {
    case "line":
      return stroked(mark, path(([a, b]) => `L${a} ${b}`).replace("L", "M"));
    case "points":
      return stroked(
        mark,
        path(([a, b]) => `M${a} ${b}h0`),
      );
    case "segments":
      return stroked(
        mark,
        path(([a, b, c, d]) => `M${a} ${b}L${c} ${d}`),
      );
    case "rings":
      return stroked(
        { ...mark, size: 1.2 },
        path(([a, b]) => ring(a, b, mark.size / 2)),
      );
    case "squares":
      return drawSquares(mark, places);
    case "boxes":
      return shapes(([a, b, c, d]) => `M${a} ${b}H${c}V${d}H${a}Z`);
    case "diamonds":
      return shapes(([a, b, c, d]) => {
        const [across, down] = [(a + c) / 2, (b + d) / 2];
        return `M${a} ${down}L${across} ${b}L${c} ${down}L${across} ${d}Z`;
      });
    default: {
      const lift = mark.kind === "text" ? 10 : 0;
      const texts = places.map(([a, b], at) =>
        Number.isFinite(a + b) ? words(mark.texts[at], a, b - lift) : "",
      );
      return svg("g", { fill: mark.colour }, ...texts);
    }
  }
}

function drawCells(cells, { x, y }) {
  const [across, down] = [cells.columns.length, cells.rows.length];
  const image = new ImageData(across, down);
  const shades = new Map();
  cells.values.forEach((value, at) => {
    if (!shades.has(value)) shades.set(value, [...shade(cells, value), 255]);
    image.data.set(shades.get(value), 4 * at);
  });
  const small = html("canvas", { width: across, height: down });
  small.getContext("2d").putImageData(image, 0, 0);
  // Enlarged here, because PDF viewers would blur an image of one pixel a cell.
  const [width, height] = [across, down].map((size) => size * Math.ceil(1500 / size));
  const large = html("canvas", { width, height }).getContext("2d");
  large.imageSmoothingEnabled = false;
  large.drawImage(small, 0, 0, width, height);
  const area = { width: x(across - 0.5) - x(-0.5), height: y(down - 0.5) - y(-0.5) };
  return svg("image", {
    href: large.canvas.toDataURL(),
    x: x(-0.5),
    y: y(-0.5),
    ...area,
    preserveAspectRatio: "none",
  });
}

/** The text and the gene of whatever lies at a place in the chart. */
function pointedAt(chart, { x, y }, across, down) {
  if (chart.cells) {
    const { rows, columns, values, genes } = chart.cells;
    const [row, column] = [Math.round(y.inverse(down)), Math.round(x.inverse(across))];
    if (!(row in rows)) return {};
    const cell =
      column in columns
        ? `\n${columns[column]}\n${signed(values[row * columns.length + column])}`
        : "";
    return { text: rows[row] + cell, gene: genes[row] };
  }
  let [nearest, found] = [POINTER_REACH, {}];
  for (const mark of chart.marks.filter((each) => each.kind === "points")) {
    mark.texts?.forEach((text, at) => {
      const distance = Math.hypot(x(mark.x[at]) - across, y(mark.y[at]) - down);
      if (distance < nearest) [nearest, found] = [distance, { text, gene: mark.genes?.[at] }];
    });
  }
  return found;
}

function followPointer(picture, chart, frame) {
  const tip = byId("tip");
  const under = ({ clientX, clientY }) => {
    const place = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
    return pointedAt(chart, frame, place.x, place.y);
  };
  picture.onpointermove = (event) => {
    const { text, gene } = under(event);
    [tip.hidden, tip.textContent] = [!text, text];
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${event.clientY + 14}px`;
    picture.style.cursor = gene ? "pointer" : "";
  };
  picture.onpointerleave = () => (tip.hidden = true);
  picture.onclick = (event) => {
    const { gene } = under(event);
    if (gene) dispatchEvent(new CustomEvent("gene", { detail: gene }));
  };
}

/** Fills `holder` with the chart at its width, and a button that saves it as `name`.svg. */
function drawChart(holder, chart, name, { legend = true } = {}) {
  const width = Math.max(holder.clientWidth, chart.columns.length ? 520 : 200);
  const frame = frameOf(chart, width);
  const end = frame.below + (chart.x.label ? 22 : 0);
  const [key, height] = legend ? drawLegend(chart, end, width) : ["", end];
  const id = `area-${chartsDrawn++}`;
  const area = {
    x: frame.left,
    y: frame.top,
    width: frame.right - frame.left,
    height: chart.height,
  };
  const marks = chart.marks.map((mark) => drawMark(mark, frame));
  marks
    .filter((node) => node.tagName === "path")
    .forEach((node) => node.setAttribute("clip-path", `url(#${id})`));
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: "img",
      "aria-label": name,
      "font-family": FONT,
      "font-size": 11,
    },
    svg("clipPath", { id }, svg("rect", area)),
    drawAxes(chart, frame, width),
    chart.cells ? drawCells(chart.cells, frame) : "",
    ...marks,
    key,
  );
  followPointer(picture, chart, frame);
  const save = html("button", {}, "Save SVG");
  save.onclick = () =>
    download(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(picture));
  holder.replaceChildren(picture, save);
}
