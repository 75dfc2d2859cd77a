// The whole view, on a stand-in for the widget's model. The test plays the kernel.
import { afterEach } from "vitest";
import widget from "../../src";
import type { Action, Message, ToolCall, View } from "../../src/generated/chat";
import type { AnyModel, Manager } from "../../src/host/model";
import type { Reply } from "../../src/host/requests";
import { root, settle } from "../ui/page";

type Envelope = { client: string; number: number; action: Action };

export async function open(view: Partial<View> = {}, manager?: Manager) {
  const listeners = new Map<string, (content?: unknown) => void>();
  const traits = {
    snapshot: { number: 0, model_id: "id", view: { messages: [], settings: { height: "500px" }, ...view } },
    patch: null as unknown,
  };
  const posted: Envelope[] = [];
  const syncs: Envelope[] = [];
  const model = {
    get: (name: keyof typeof traits) => traits[name],
    on: (event: string, listener: () => void) => listeners.set(event, listener),
    send: (envelope: Envelope) => (envelope.action.type === "sync" ? syncs : posted).push(envelope),
    widget_manager: manager,
  } as AnyModel;
  const instance = widget();
  const destroy = instance.initialize({ model });
  await settle(() => instance.render({ el: root }));
  return {
    destroy,
    syncs,
    actions: () => posted.map(({ action }) => action),
    /** Answers the latest action, or the latest of one type. */
    reply(reply: Partial<Reply> = {}, type?: Action["type"]) {
      const envelope = (type === "sync" ? syncs : posted).findLast(
        ({ action }) => !type || action.type === type,
      );
      return settle(() => listeners.get("msg:custom")?.({ ...envelope, ...reply }));
    },
    update: (changes: Partial<View>) =>
      settle(() => {
        traits.patch = [traits.snapshot.number + 1, ...Object.entries(changes).map(([k, v]) => [[k], v])];
        listeners.get("change:patch")?.();
      }),
  };
}

export const said = (id: string, text: string, role: Message["role"] = "user"): Message => ({
  id,
  role,
  parts: [{ type: "text", text }],
});

export const calling = (...calls: Partial<ToolCall>[]): Message[] => [
  {
    id: "answer",
    role: "assistant",
    parts: calls.map((call, at) => ({
      type: "tool-call",
      id: `call-${at}`,
      name: "work",
      status: "requires-action",
      ...call,
    })),
  },
];

export function find<T extends Element = HTMLTextAreaElement>(selector: string): T {
  const found = root.querySelector<T>(selector);
  if (!found) throw new Error(`No ${selector} in ${root.innerHTML.slice(0, 2000)}`);
  return found;
}

export const named = (label: string) => find(`[aria-label="${label}"]`);

export const press = (element: Element, key: string, options: KeyboardEventInit = {}) =>
  settle(() => element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, ...options })));

/** A cell's editor, outside the chat. */
export const cell = document.body.appendChild(document.createElement("textarea"));
afterEach(() => cell.blur());
