// Shared by the core bundle and the charts chunk, so it imports nothing.
import type { ChartNode } from "../generated/ui";

/** Series cycle through --cs-series-0 to --cs-series-9. */
export const seriesColor = (at: number) => `var(--cs-series-${at % 10})`;

export function formatNumber(value: number, useGrouping = true): string {
  const size = Math.abs(value);
  if (size && (size < 1e-6 || size >= 1e15)) return value.toExponential(5).replace(/\.?0+e/, "e");
  const digits = size < 1 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 4 };
  return value.toLocaleString("en-US", { ...digits, useGrouping });
}

/** A point's place along x, in words. `at` is its index in its series. */
export function formatX(node: ChartNode, x: number, at: number): string {
  if (node.x_type === "category") return node.categories?.[x] ?? "";
  if (node.x_type === "time") {
    return new Date(x)
      .toISOString()
      .replace(/(T00:00:00)?\.000Z$|Z$/, "")
      .replace("T", " ");
  }
  const end = node.edges?.[at + 1];
  // Without separators, since x is often a year.
  return formatNumber(x, false) + (end === undefined ? "" : ` to ${formatNumber(end, false)}`);
}
