import { useEffect } from "preact/hooks";
import type { ToolInfo } from "./generated/chat";
import type { Connection } from "./host/connection";

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): unknown;
}

const modelContext = () => (document as { modelContext?: ModelContext }).modelContext;

/** Offers tools to the browser's own agent while this view is shown. Returns the status to display. */
export function useWebMcp(connection: Connection, tools: ToolInfo[] | undefined): string | undefined {
  const wanted = connection.view.settings.webmcp && connection.live;
  useEffect(() => {
    if (!wanted) return;
    const controller = new AbortController();
    for (const { name, description, webmcp } of tools ?? []) {
      if (!webmcp) continue;
      const execute = (args: Record<string, unknown>) => connection.act({ type: "webmcp", name, args });
      const tool = { name, description: description || name, inputSchema: webmcp, execute };
      modelContext()?.registerTool(tool, { signal: controller.signal });
    }
    return () => controller.abort();
  }, [wanted, tools]);
  if (wanted) return modelContext() ? "WebMCP on" : "WebMCP unsupported";
}
