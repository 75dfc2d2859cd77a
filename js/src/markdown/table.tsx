import { useMemo } from "preact/hooks";
import { splitCells, type Table } from "./blocks";
import { inline } from "./inline";
import { Memo, pages } from "./pages";
import { at } from "./sequence";

const ROWS_PER_PAGE = 32;
/** Short rows are padded only this far, or a wide header over many empty rows would make millions of cells. */
const MAX_PADDING = 32;

/** Column widths for a long table, from its first page. Fitting every row would lay all out on each update. */
function columns({ head, rows }: Table): string {
  const sample = [head, ...Array.from({ length: ROWS_PER_PAGE }, (_, index) => splitCells(at(rows, index)))];
  const widths = head.map((_, column) => {
    // CJK characters are twice as wide.
    const lengths = sample.map((cells) => (cells[column] ?? "").replace(/[\u2e80-\uffef]/g, "xx").length);
    return Math.min(Math.max(5, ...lengths), 36) + 5;
  });
  const total = widths.reduce((sum, width) => sum + width);
  return `--cs-columns:${widths.map((width) => `minmax(0,${width}fr)`).join(" ")};min-width:${total}ch`;
}

export function TableView({ table, live }: { table: Table; live: boolean }) {
  const { head, align, rows } = table;
  const long = rows.size > ROWS_PER_PAGE * 2;
  const style = useMemo(() => (long ? columns(table) : undefined), [long, head]);

  const header = () => (
    <tr>
      {head.map((text, column) => (
        <th scope="col" data-align={align[column]}>
          {inline(text, false)}
        </th>
      ))}
    </tr>
  );
  const row = (line: string, writing: boolean) => {
    const cells = splitCells(line);
    return (
      <tr>
        {align.slice(0, cells.length + MAX_PADDING).map((side, column) => (
          <td data-align={side}>
            {inline(cells[column] ?? "", writing && column === cells.length - 1 && !line.endsWith("|"))}
          </td>
        ))}
      </tr>
    );
  };

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for controls
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="cs-md-table" role="group" aria-label="Table" tabIndex={0} dir="auto">
      <table data-long={long || undefined} style={style}>
        <thead>
          <Memo on={[head]} draw={header} />
        </thead>
        {pages({
          items: rows,
          live,
          perPage: ROWS_PER_PAGE,
          height: 34,
          tag: "tbody",
          version: align,
          draw: row,
        })}
      </table>
    </div>
  );
}
