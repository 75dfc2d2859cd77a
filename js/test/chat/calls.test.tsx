import { expect, test, vi } from "vitest";
import { button, click, root, settle } from "../ui/page";
import { calling, find, open, said } from "./kernel";

test("a call with a render function opens to its arguments and result", async () => {
  const card = { custom: true, standalone: true, nodes: [{ $type: "Text", text: "Mild" }] };
  const call = { card, input: { city: "Oslo" }, has_result: true, preview: "7.5" };
  await open({ messages: calling({ ...call, status: "complete" }) });
  const drawn = find(".cs-ui-text");
  expect(find(".cs-call").textContent).not.toMatch(/Oslo|7\.5/);
  await click("Details of work");
  expect(button("Details of work").getAttribute("aria-expanded")).toBe("true");
  expect(find(".cs-call").textContent).toMatch(/Mild.*work.*cityOslo.*Result7\.5/);
  expect(drawn.isConnected).toBe(true);
});

test("a gate shows the characters that hide or reorder its arguments", async () => {
  await open({
    messages: calling({ approval: { id: "gate" }, input: { to: "a\u{e0041}\u200f\u00ad\u202eb😀" } }),
  });
  expect(find(".cs-asking dd").textContent).toBe("a⟨U+E0041⟩⟨U+200F⟩⟨U+00AD⟩⟨U+202E⟩b😀");
});

test("an answer that overflows the Markdown reader shows as text, and the chat goes on", async () => {
  const kernel = await open();
  const line = `[plot]: data:image/png;base64,${"A".repeat(9e6)}`;
  await kernel.update({ messages: [said("answer", `Look:\n\n${line}`, "assistant"), said("next", "And?")] });
  expect(find("[data-message=answer] pre").textContent?.slice(0, 13)).toBe("Look:\n\n[plot]");
  expect(find("[data-message=next] .cs-bubble").textContent).toBe("And?");
});

test("a closed chat lets go of the kernel's signal", async () => {
  const listeners = new Set();
  const statusChanged = {
    connect: (listener: unknown) => listeners.add(listener),
    disconnect: (listener: unknown) => listeners.delete(listener),
  };
  const { destroy } = await open({}, { kernel: { statusChanged } });
  expect(listeners.size).toBe(1);
  destroy();
  expect(listeners.size).toBe(0);
});

test("a WebMCP call that its agent gives up is cancelled in the kernel", async () => {
  const registerTool = vi.fn();
  Object.assign(document, { modelContext: { registerTool } });
  const kernel = await open({
    settings: { webmcp: true },
    tools: [{ name: "work", kind: "frontend", webmcp: {} }],
  });
  expect(root.textContent).toContain("WebMCP on");
  const controller = new AbortController();
  await settle(() => registerTool.mock.calls[0]?.[0].execute({}, { signal: controller.signal }));
  await settle(() => controller.abort());
  const [call, cancel] = kernel.actions();
  expect(cancel).toEqual({ type: "abort", name: (call as { key: string }).key });
});

test.each([
  ["work", "check"],
  ["other", "alert"],
])("a failure followed by a good call of %s folds under %s", async (name, icon) => {
  await open({ messages: calling({ status: "complete", is_error: true }, { status: "complete", name }) });
  expect(find(".cs-group [data-icon]").getAttribute("data-icon")).toBe(icon);
  expect(find(".cs-group").textContent).toContain("1 failed");
});

test("a sub-agent's clock is not shown while a gate inside it waits", async () => {
  const messages = calling({ approval: { id: "gate" } });
  await open({ messages: calling({ kind: "agent", status: "running", timing: { started: 0 }, messages }) });
  expect(find(".cs-row").textContent).toBe("workWaiting for you");
});

test("a recording offers its next question, until there is none", async () => {
  const model = { name: "script", questions: ["First?", "Second?"] };
  const kernel = await open({ model, messages: [said("a", "Hi"), said("b", "Hello", "assistant")] });
  await click("Second?");
  expect(kernel.actions()).toEqual([{ type: "send", text: "Second?" }]);
  await kernel.update({ messages: [said("a", "Hi"), said("c", "Second?")] });
  expect(root.querySelector(".cs-cue")).toBeNull();
});
