import { useEffect, useRef, useState } from "preact/hooks";
import { Fault } from "../common";
import type { TableNode } from "../generated/ui";
import { Icon, type IconName } from "../icons";
import { asRefusal, useHandler } from "./context";

interface View {
  page: number;
  sort: number | null;
  descending: boolean;
}

const FIRST: View = { page: 0, sort: null, descending: false };
const count = (number: number) => number.toLocaleString("en-US");

/** A long cell takes one line until it is clicked or tabbed to, so that rows stay low. */
function Cell({ text }: { text: string | null }) {
  if (text === null) return <i class="cs-muted">null</i>;
  if (text.length <= 40 && !text.includes("\n")) return <>{text}</>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to unfold it
    <div class="cs-ui-long" title={text} tabIndex={0}>
      {text}
    </div>
  );
}

export function Table({ node }: { node: TableNode }) {
  const send = useHandler(node.$action);
  const headings = JSON.stringify(node.columns);
  const pages = Math.max(Math.ceil(node.total / node.page_size), 1);
  const [fetched, setFetched] = useState<View & { rows: TableNode["rows"]; headings: string }>();
  const [status, setStatus] = useState<{ busy?: boolean; fault?: string }>({});
  const latest = useRef(0);
  const current = fetched?.headings === headings ? fetched : undefined;
  const view = current ?? FIRST;
  const rows = current?.rows ?? node.rows;

  async function show({ page, sort, descending }: View) {
    const request = ++latest.current;
    const wanted = { page: Math.min(page, pages - 1), sort, descending };
    try {
      if (!send || (wanted.page === 0 && sort === null)) setFetched(undefined);
      else {
        setStatus({ busy: true });
        const { rows } = (await send(wanted)) as Pick<TableNode, "rows">;
        if (request !== latest.current) return;
        setFetched({ ...wanted, rows, headings });
      }
      setStatus({});
    } catch (error) {
      if (request === latest.current) setStatus({ fault: asRefusal(error).message });
    }
  }

  // A new ref means new data: the same sort and page are read from it.
  useEffect(() => {
    if (latest.current) show(view);
  }, [node.$action]);

  function sortBy(column: number) {
    if (status.busy) return;
    const again = view.sort === column;
    show(again && view.descending ? FIRST : { page: 0, sort: column, descending: again });
  }

  const turn = (label: string, icon: IconName, page: number, end?: boolean) => {
    const off = status.busy || page < 0 || page >= pages || page === view.page;
    return (
      <button
        type="button"
        class="cs-icon-button"
        data-end={end}
        aria-label={label}
        title={label}
        aria-disabled={off}
        onClick={() => off || show({ ...view, page })}
      >
        <Icon name={icon} />
        {end && <Icon name={icon} />}
      </button>
    );
  };

  const first = view.page * node.page_size;
  const range = pages > 1 && `Rows ${count(first + 1)}–${count(first + rows.length)} of ${count(node.total)}`;
  return (
    <div class="cs-ui-table">
      {node.title && <div class="cs-ui-title">{node.title}</div>}
      {/* biome-ignore lint/a11y/useSemanticElements: a fieldset is for controls */}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div class="cs-ui-scroll" role="group" aria-label={node.title || "Table"} tabIndex={0}>
        <table aria-label={node.title} aria-busy={status.busy}>
          <thead>
            <tr>
              {node.columns.map(({ name, numeric }, at) => (
                <th
                  scope="col"
                  data-numeric={numeric}
                  aria-sort={view.sort !== at ? undefined : view.descending ? "descending" : "ascending"}
                >
                  {send ? (
                    <button
                      type="button"
                      aria-label={name ? undefined : `Column ${at + 1}`}
                      onClick={() => sortBy(at)}
                    >
                      {name}
                      <Icon name={view.sort === at && view.descending ? "arrowDown" : "arrowUp"} />
                    </button>
                  ) : (
                    name
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr>
                {row.map((cell, at) => (
                  <td data-numeric={node.columns[at]?.numeric}>
                    <Cell text={cell} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {!rows.length && <div class="cs-ui-empty">No rows</div>}
      </div>
      {(range || node.note) && (
        <div class="cs-ui-bar">
          <span class="cs-ui-caption" aria-live="polite">
            {[range, node.note].filter(Boolean).join(" · ")}
          </span>
          {send &&
            range && [
              pages > 2 && turn("First page", "chevronLeft", 0, true),
              turn("Previous page", "chevronLeft", view.page - 1),
              turn("Next page", "chevronRight", view.page + 1),
              pages > 2 && turn("Last page", "chevronRight", pages - 1, true),
            ]}
        </div>
      )}
      <Fault text={status.fault} />
    </div>
  );
}
