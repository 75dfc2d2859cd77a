// WebMCP: a chat's tools, offered to the browser's own agent.
import { useEffect, useState } from "preact/hooks";
import type { ToolInfo } from "./generated/chat";
import type { Connection } from "./host/connection";

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): unknown;
}

interface Offer {
  connection: Connection;
  tools: ToolInfo[];
  refused(name: string): void;
}

/** Names are unique in a document, and each chat loads its own copy of this module, so this is shared. */
interface Registry {
  offers: Map<object, Offer>;
  held: Map<string, { connection: Connection; spec: string; controller: AbortController }>;
}

interface Outcome {
  content: string | { text?: string; image_url?: { url: string } }[];
  is_error: boolean;
}

const page = document as Document & { modelContext?: ModelContext; cellsideWebMcp?: Registry };

/** A refusal is a result too, because the browser drops the message of an error. */
async function execute(
  connection: Connection,
  name: string,
  args: Record<string, unknown>,
  signal?: AbortSignal,
) {
  signal?.throwIfAborted();
  const key = Math.random().toString(36).slice(2);
  const abort = () => connection.act({ type: "abort", name: key }).catch(() => {});
  signal?.addEventListener("abort", abort);
  const { content, is_error } = await connection
    .act<Outcome>({ type: "webmcp", name, args, key })
    .catch((error): Outcome => ({ content: error.message, is_error: true }));
  signal?.removeEventListener("abort", abort);
  const blocks = (Array.isArray(content) ? content : [{ text: content }]).map(({ text, image_url }) => {
    const [, mimeType, data] = /^data:(.+?);base64,(.*)/.exec(image_url?.url ?? "") ?? [];
    return data ? { type: "image", mimeType, data } : { type: "text", text: text ?? "" };
  });
  return { content: blocks, isError: is_error };
}

/** Views of one chat share its registrations. A later chat's tool of a taken name gets a number. */
function reconcile({ offers, held }: Registry): void {
  const wanted = new Map<string, [Offer, ToolInfo]>();
  for (const offer of new Map([...offers.values()].map((offer) => [offer.connection, offer])).values()) {
    for (const tool of offer.tools) {
      let name = tool.name;
      for (let number = 2; wanted.has(name); number++) name = `${tool.name}_${number}`;
      wanted.set(name, [offer, tool]);
    }
  }
  for (const [name, { connection, spec, controller }] of held) {
    const [offer, tool] = wanted.get(name) ?? [];
    if (offer?.connection === connection && JSON.stringify(tool) === spec) continue;
    controller.abort();
    held.delete(name);
  }
  wanted.forEach(async ([{ connection, refused }, tool], name) => {
    if (held.has(name)) return;
    const controller = new AbortController();
    held.set(name, { connection, spec: JSON.stringify(tool), controller });
    const registration = {
      name,
      description: tool.description || name,
      inputSchema: tool.webmcp,
      execute: (args = {}, options?: { signal?: AbortSignal }) =>
        execute(connection, tool.name, args, options?.signal),
    };
    try {
      await page.modelContext?.registerTool(registration, { signal: controller.signal });
    } catch {
      if (!controller.signal.aborted) refused(name);
    }
  });
}

/** Offers tools to the browser's own agent while this view is shown. Returns the status to display. */
export function useWebMcp(connection: Connection, tools: ToolInfo[] | undefined): string | undefined {
  const wanted = connection.view.settings.webmcp && connection.live;
  const [view] = useState({});
  const [refusal, refused] = useState<string>();
  function offer(offered?: ToolInfo[]) {
    page.cellsideWebMcp ??= { offers: new Map(), held: new Map() };
    const registry = page.cellsideWebMcp;
    if (offered) registry.offers.set(view, { connection, tools: offered, refused });
    else registry.offers.delete(view);
    reconcile(registry);
  }
  // Apart, so that a change of tools leaves the other registrations, and this chat's rank, as they are.
  useEffect(() => (wanted ? () => offer() : undefined), [wanted]);
  useEffect(() => {
    if (wanted) offer(tools?.filter((tool) => tool.webmcp) ?? []);
  }, [wanted, tools]);
  if (!wanted) return undefined;
  if (!page.modelContext) return "WebMCP unsupported";
  return refusal ? `WebMCP refused ${refusal}` : "WebMCP on";
}
