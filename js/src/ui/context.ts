import { type ComponentChildren, type ComponentType, createContext } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import type { WireNode } from "../generated/ui";
import { Refusal } from "../host/context";

export type Invoke = (ref: string, payload: unknown) => Promise<unknown>;
export type Extra = Record<string, ComponentType<{ node: WireNode }>>;

/** What a component is given: its node, and its children already drawn. */
export interface Props<Node> {
  node: Node;
  children: ComponentChildren[];
}

export const TreeContext = createContext<{ invoke?: Invoke; extra?: Extra }>({});

/** Calls the kernel's handler for `ref`. Undefined where there is no handler or no kernel. */
export function useHandler(ref: string | undefined) {
  const { invoke } = useContext(TreeContext);
  return invoke && ref ? (payload: unknown) => invoke(ref, payload) : undefined;
}

export const asRefusal = (error: unknown): Refusal =>
  error instanceof Refusal ? error : new Refusal(error instanceof Error ? error.message : String(error));

/** Runs one call at a time, and keeps the last one's refusal. `run` says whether the call succeeded. */
export function useCall() {
  const locked = useRef(false); // State would let two clicks through before the next render.
  const [state, setState] = useState<{ busy?: boolean; refusal?: Refusal }>({});
  async function run(call: () => Promise<unknown>): Promise<boolean> {
    if (locked.current) return false;
    locked.current = true;
    setState({ busy: true });
    try {
      await call();
      setState({});
      return true;
    } catch (error) {
      setState({ refusal: asRefusal(error) });
      return false;
    } finally {
      locked.current = false;
    }
  }
  return { ...state, run };
}

// Each chat loads its own copy of this module, so a counter alone would repeat ids on the page.
const prefix = `cs${Math.random().toString(36).slice(2, 8)}`;
let count = 0;

export const useUniqueId = (): string => useState(() => `${prefix}-${count++}`)[0];

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Looks up a name that came from outside, which may be "constructor". */
export const own = <T>(table: Record<string, T> | undefined, name: string): T | undefined =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;
