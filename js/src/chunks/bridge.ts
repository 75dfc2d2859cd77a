// The MCP Apps bridge. It is as large as the rest of the view, so it loads with the first app.
import type { BridgeChunk } from "../apps/contract";
import { Frame } from "../apps/frame";

export const mount: BridgeChunk["mount"] = (surroundings) => new Frame(surroundings);
