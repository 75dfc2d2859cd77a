// A saved file may hold anything, so a node's props are checked before a component reads them.
import { isRecord, own } from "./context";

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === "string";
const number: Check = Number.isFinite;
const flag: Check = (value) => typeof value === "boolean";
const maybe = (check: Check) => (value: unknown) => value === null || check(value);
const listOf = (check: Check, most: number) => (value: unknown) =>
  Array.isArray(value) && value.length <= most && value.every(check);
const scalar: Check = (value) => value === null || text(value) || number(value) || flag(value);

const STRUCTURED: Record<string, Check> = {
  children: Array.isArray,
  options: listOf(text, 100_000),
  labels: listOf(text, 10_000),
  categories: listOf(text, 1000),
  edges: listOf(number, 1000),
  rows: listOf(listOf(maybe(text), 100), 100),
  columns: listOf((column) => isRecord(column) && text(column.name), 100),
  series: listOf(
    (series) =>
      isRecord(series) &&
      text(series.name) &&
      listOf(number, 10_000)(series.x) &&
      listOf(maybe(number), 10_000)(series.y),
    20,
  ),
  // These reach styles and arithmetic.
  gap: number,
  padding: number,
  total: number,
  page_size: (value) => number(value) && (value as number) > 0,
  height: maybe(number),
  // These reach parsers.
  $action: text,
  text,
  src: text,
  language: text,
};

/** The first prop that is missing or has the wrong type. Props not listed above must be scalars. */
export function faultyProp(node: Record<string, unknown>, required: string[]): string | undefined {
  return (
    required.find((name) => node[name] == null) ??
    Object.keys(node).find((name) => !(own(STRUCTURED, name) ?? scalar)(node[name]))
  );
}
