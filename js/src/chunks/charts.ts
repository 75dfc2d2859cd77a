// Draws a Chart node with Observable Plot. The kernel has already aggregated and thinned the data.
import * as Plot from "@observablehq/plot";
import type { ChartNode } from "../generated/ui";
import { formatNumber, formatX, seriesColor } from "../ui/chart-values";

interface Point {
  x: number;
  y: number | null;
  at: number;
  series: number;
}

// Text is measured by its length, which is close enough at 11 px.
const LETTER = 6.4;
const shorten = (text: string, most: number) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const longest = (texts: string[]) => Math.max(1, ...texts.map((text) => text.length));

/** Round ticks that span `values`, and labels for them that are short but never equal. */
function valueAxis(values: number[], count: number, grouped: boolean) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const size = Math.max(-low, high);
  const compact = size >= 1e5 && size < 1e15 && (high - low) / size > 0.05;
  const format = (value: number) =>
    size >= 1e15 || (size > 0 && size < 1e-4)
      ? value.toExponential().replace(/(\.\d{6})\d+/, "$1")
      : value.toLocaleString("en-US", {
          notation: compact ? "compact" : "standard",
          maximumSignificantDigits: 12,
          useGrouping: grouped,
        });
  // Counts and years have no halves.
  const whole = high - low < count && values.every(Number.isInteger);
  const ticks = whole ? Array.from({ length: high - low + 1 }, (_, at) => low + at) : count;
  const letters = compact
    ? 5
    : Math.max(longest([low, high].map((end) => format(Number(end.toPrecision(3))))), 3);
  return { ticks, tickFormat: format, letters: letters + (size && (high - low) / size < 0.01 ? 4 : 0) };
}

export function draw(node: ChartNode, width: number): Element {
  const { kind, categories = [], edges = [], series } = node;
  const points = series.flatMap(({ x, y }, number) =>
    x.map((value, at): Point => ({ x: value, y: y[at] ?? null, at, series: number })),
  );
  const drawn = points.filter((point) => point.y !== null);
  const flipped = kind === "bar" && node.horizontal;
  const grouped = kind === "bar" && series.length > 1 && !node.stacked;
  const bands = node.x_type === "category";
  const height =
    node.height ?? (flipped ? 44 + categories.length * (grouped ? 12 * series.length + 10 : 26) : 240);

  const color = (point: Point) => seriesColor(point.series);
  const title = (point: Point) =>
    `${node.x_label ? `${node.x_label}: ` : ""}${formatX(node, point.x, point.at)}\n` +
    `${series.length > 1 && node.y_label ? `${series[point.series]?.name}\n${node.y_label}` : series[point.series]?.name}: ` +
    formatNumber(point.y ?? 0);
  const tip = { fill: "var(--cs-bg)", stroke: "var(--cs-border)", fontSize: 12, lineWidth: 30 };
  const x = node.x_type === "time" ? (point: Point) => new Date(point.x) : "x";

  const totals = new Map<string, number>();
  for (const point of drawn) {
    const key = `${point.x} ${(point.y ?? 0) < 0}`;
    totals.set(key, (totals.get(key) ?? 0) + (point.y ?? 0));
  }
  const stacks = node.stacked || kind === "histogram";
  const fromZero = kind === "bar" || kind === "area" || kind === "histogram";
  const heights = stacks ? [...totals.values()] : drawn.map((point) => point.y ?? 0);
  const tickCount = Math.max(2, Math.floor(flipped ? width / 110 : height / 50));
  const { letters, ...valueTicks } = valueAxis(fromZero ? [0, ...heights] : heights, tickCount, true);
  const value = {
    ...valueTicks,
    label: node.y_label ?? null,
    labelArrow: false,
    nice: true,
    tickSize: 0,
    grid: true,
  };

  let marginLeft = letters * LETTER + 14;
  let marginBottom = node.x_label ? 40 : 24;
  let along: Plot.ScaleOptions = { label: node.x_label ?? null, labelArrow: false, labelAnchor: "center" };
  if (bands) {
    const room = (width - marginLeft - 12) / categories.length;
    const most = flipped ? Math.floor(Math.min(width * 0.35, 200) / LETTER) : 18;
    const labels = categories.map((label) => shorten(label, most));
    const slanted = !flipped && longest(labels) * LETTER > room - 4;
    const every = slanted ? Math.ceil(18 / room) : 1;
    const domain = categories.map((_, at) => at);
    const ticks = domain.filter((at) => at % every === 0);
    along = {
      ...along,
      domain,
      ticks,
      tickSize: 0,
      tickFormat: (at) => labels[at],
      tickRotate: slanted ? -40 : 0,
    };
    along.type = kind === "bar" ? "band" : "point";
    along.padding = kind === "bar" ? 0.25 : 0.5;
    if (slanted) {
      marginBottom += longest(labels) * LETTER * 0.6;
      marginLeft = Math.max(marginLeft, (labels[0]?.length ?? 0) * LETTER * 0.8 - room / 2);
    }
    if (flipped) [marginLeft, marginBottom, along.label] = [longest(labels) * LETTER + 14, 40, null];
  } else if (node.x_type === "time") {
    along = { ...along, type: "utc", ticks: Math.max(2, Math.floor(width / 90)), tickSize: 4 };
    marginBottom += 12;
  } else {
    const xs = edges.length ? edges : points.map((point) => point.x);
    const { ticks, tickFormat } = valueAxis(xs, Math.max(2, Math.floor(width / 90)), false);
    along = { ...along, ticks, tickFormat, tickSize: 4, inset: kind === "scatter" ? 8 : 0 };
  }

  const marks: Plot.Markish[] = [];
  if (kind === "bar") {
    const place = grouped ? "series" : "x";
    const facet = grouped ? "x" : undefined;
    marks.push(
      flipped
        ? Plot.barX(drawn, { x: "y", y: place, fy: facet, fill: color, title, tip })
        : Plot.barY(drawn, { y: "y", x: place, fx: facet, fill: color, title, tip }),
    );
  } else if (kind === "histogram") {
    const inset = edges.length * 6 < width ? 0.5 : 0;
    const x2 = (point: Point) => edges[point.at + 1];
    marks.push(
      Plot.rectY(drawn, {
        x1: "x",
        x2,
        y: "y",
        fill: color,
        insetLeft: inset,
        insetRight: inset,
        title,
        tip,
      }),
    );
  } else if (kind === "scatter") {
    const r = drawn.length > 1000 ? 2 : 3;
    marks.push(Plot.dot(drawn, { x, y: "y", fill: color, r, fillOpacity: 0.7, title, tip }));
  } else {
    // Areas overlap instead of stacking, so that each reads against the axis.
    if (kind === "area")
      marks.push(Plot.areaY(points, { x, y1: 0, y2: "y", z: "series", fill: color, fillOpacity: 0.16 }));
    // A point between two gaps has no line to show it.
    const alone = ({ series: number, at }: Point) =>
      [at - 1, at + 1].every((near) => series[number]?.y[near] == null);
    marks.push(
      Plot.line(points, { x, y: "y", z: "series", stroke: color, strokeWidth: drawn.length > 1000 ? 1 : 2 }),
      Plot.dot(drawn.length <= 24 * series.length ? drawn : drawn.filter(alone), {
        x,
        y: "y",
        fill: color,
        r: 2.5,
      }),
      Plot.tip(drawn, Plot.pointer({ x, y: "y", title, maxRadius: 200, ...tip })),
    );
  }
  if (fromZero && !grouped) marks.push((flipped ? Plot.ruleX : Plot.ruleY)([0], { strokeOpacity: 0.4 }));

  const within = { axis: null, type: "band", padding: 0.08 } as const;
  const across = grouped ? within : along;
  const facets = grouped ? { [flipped ? "fy" : "fx"]: { ...along, axis: flipped ? "left" : "bottom" } } : {};
  const svg = Plot.plot({
    width,
    height: height + (flipped || node.height ? 0 : Math.max(marginBottom - 52, 0)),
    marginLeft,
    marginBottom,
    marginTop: node.y_label && !flipped ? 26 : 10,
    marginRight: 16,
    style: { fontSize: "11px", fontFamily: "inherit", overflow: "visible" },
    color: { type: "identity" },
    x: flipped ? { ...value, labelAnchor: "center" } : across,
    y: flipped ? across : value,
    ...facets,
    marks,
  });
  // The figure around it has the name; Plot's labels sit on elements that may not carry one.
  for (const group of svg.querySelectorAll("[aria-label]")) {
    group.setAttribute("data-mark", group.getAttribute("aria-label") ?? "");
    group.removeAttribute("aria-label");
  }
  return svg;
}
