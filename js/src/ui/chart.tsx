import { useEffect, useRef, useState } from "preact/hooks";
import type * as Charts from "../chunks/charts";
import { useWidth } from "../common";
import type { ChartNode } from "../generated/ui";
import { useHost } from "../host/context";
import { formatNumber, formatX, seriesColor } from "./chart-values";
import { Table } from "./table";

const FALLBACK_ROWS = 40;

export function Chart({ node }: { node: ChartNode }) {
  const empty = !node.series.some((series) => series.y.some((y) => y !== null));
  const name = `${node.title ? `${node.title}: ` : ""}${node.kind} chart${node.y_label ? ` of ${node.y_label}` : ""}`;
  const label = node.x_label ? `${name} by ${node.x_label}` : name;
  return (
    <figure class="cs-ui-chart" data-kind={node.kind}>
      {node.title && <figcaption class="cs-ui-title">{node.title}</figcaption>}
      {node.series.length > 1 && (
        <div class="cs-ui-legend">
          {node.series.map((series, at) => (
            <span style={{ "--cs-series": seriesColor(at) }}>{series.name}</span>
          ))}
        </div>
      )}
      {empty ? (
        <div class="cs-ui-empty">No data</div>
      ) : node.kind === "sparkline" ? (
        <Sketch node={node} label={label} height={node.height ?? 36} />
      ) : (
        <Plotted node={node} label={label} />
      )}
      {node.note && node.kind !== "sparkline" && <div class="cs-ui-caption">{node.note}</div>}
    </figure>
  );
}

function Plotted({ node, label }: { node: ChartNode; label: string }) {
  const { loadChunk, live } = useHost();
  const slot = useRef<HTMLDivElement>(null);
  const [charts, setCharts] = useState<typeof Charts | "absent">();

  useEffect(() => {
    loadChunk<typeof Charts>("charts").then(setCharts, () => setCharts("absent"));
  }, [live]);

  const absent = charts === "absent";
  const width = useWidth(slot, absent);

  useEffect(() => {
    if (charts && !absent && width) slot.current?.replaceChildren(charts.draw(node, width));
  }, [charts, node, width]);

  if (absent) return <Fallback node={node} label={label} />;
  const height = node.height ?? (node.horizontal ? undefined : 240);
  return (
    <div
      class="cs-ui-plot"
      role="img"
      aria-label={label}
      ref={slot}
      style={{ minHeight: `${height ?? 60}px` }}
    />
  );
}

function extent(values: (number | null)[]): [number, number] {
  const present = values.filter((value) => value !== null);
  return [
    present.reduce((a, b) => Math.min(a, b), Infinity),
    present.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
}

/** Lines or dots without axes, drawn with no library. */
function Sketch({ node, label, height }: { node: ChartNode; label: string; height: number }) {
  const [left, right] = extent(node.series.flatMap((series) => series.x));
  const [low, high] = extent(node.series.flatMap((series) => series.y));
  const scale = (value: number, from: number, to: number) =>
    to === from ? 50 : ((value - from) / (to - from)) * 100;
  const dots = node.kind === "scatter";
  const range = `from ${formatNumber(low)} to ${formatNumber(high)}`;
  return (
    <svg
      class="cs-ui-sketch"
      viewBox="0 0 100 100"
      preserveAspectRatio="none"
      role="img"
      style={{ height: `${height}px` }}
    >
      <title>{`${label}, ${range}`}</title>
      {node.series.map(({ x, y }, number) => {
        const steps = y.map((value, at) => {
          if (value === null) return "";
          const point = `${scale(x[at] ?? 0, left, right).toFixed(2)} ${scale(value, high, low).toFixed(2)}`;
          return dots || y[at - 1] == null ? `M${point}h0` : `L${point}`;
        });
        return (
          <path d={steps.join("")} style={{ stroke: seriesColor(number) }} stroke-width={dots ? 4 : 1.6} />
        );
      })}
    </svg>
  );
}

/** Where the chart library cannot load, as in a saved notebook: the numbers, or a sketch with its ranges. */
function Fallback({ node, label }: { node: ChartNode; label: string }) {
  const xs = [...new Set(node.series.flatMap((series) => series.x))].sort((a, b) => a - b);
  const repeats = node.series.some(({ x }) => new Set(x).size < x.length);
  if (node.kind === "bar" || node.kind === "histogram" || (xs.length <= FALLBACK_ROWS && !repeats)) {
    const cell = (y: number | null | undefined) => (y == null ? null : formatNumber(y));
    const rows = xs.map((x, at) => [
      formatX(node, x, at),
      ...node.series.map((one) => cell(one.y[one.x.indexOf(x)])),
    ]);
    const columns = [
      { name: node.x_label ?? "x" },
      ...node.series.map(({ name }) => ({ name, numeric: true })),
    ];
    return <Table node={{ $type: "Table", columns, rows, total: rows.length, page_size: rows.length }} />;
  }
  const [low, high] = extent(node.series.flatMap((series) => series.y)).map((y) => formatNumber(y));
  const [left, right] = extent(xs).map((x) => formatX(node, x, 0));
  return (
    <>
      <Sketch node={node} label={label} height={node.height ?? 160} />
      <div class="cs-ui-caption">
        {`Across: ${node.x_label ?? "x"}, ${left} to ${right}. Up: ${node.y_label ?? "y"}, ${low} to ${high}.`}
      </div>
    </>
  );
}
