// What a person has typed is not lost, and neither is the socket that carries it.
import { expect, test, vi } from "vitest";
import { click, enter, field, root, settle } from "../ui/page";
import { calling, find, named, open, press, said } from "./kernel";

const LIMIT = 8 * 2 ** 20;
const TOO_LONG = "x".repeat(LIMIT + 1);
const gate = { id: "gate", args_form: { properties: { note: { type: "string" } } } };

test.each([
  ["x", 1],
  ["語", 3],
  ["\n\u0001x", 9],
])("a message of %j counts its bytes as JSON", async (piece, bytes) => {
  const kernel = await open();
  const fitting = piece.repeat((LIMIT - 100) / bytes);
  const over = piece.repeat(LIMIT / bytes + 1);
  await enter(named("Message"), over);
  await click("Send");
  expect(find("[role=alert]").textContent).toMatch(/limit of 8 MB. Attach/);
  expect([named("Message").value === over, kernel.actions().length]).toEqual([true, 0]);

  await enter(named("Message"), fitting);
  await click("Send");
  expect(kernel.actions().map((action) => action.type === "send" && action.text === fitting)).toEqual([true]);
});

const input = { $type: "Input", label: "Note", $action: "ref" };
test.each([
  ["an edit", [said("question", "Hi")], "Edit", "[aria-label='New text']", "Ask again"],
  ["a form's answer", calling({ form: { type: "string" } }), "", ".cs-input", "Submit"],
  ["edited arguments", calling({ approval: gate }), "Change arguments", ".cs-input", "Allow"],
  ["a reason", calling({ approval: gate }), "Give a reason", ".cs-input", "Deny"],
  [
    "a card's field",
    calling({ status: "complete", card: { nodes: [input], live: true } }),
    "",
    ".cs-input",
    "",
  ],
])("%s over the limit is refused, and stays", async (_, messages, first, selector, last) => {
  const kernel = await open({ messages });
  if (first) await click(first);
  await enter(find(selector), TOO_LONG);
  if (last) await click(last);
  expect(kernel.actions().length).toBe(0);
  expect(find("[role=alert]").textContent).toContain("limit of 8 MB");
  expect(find(selector).value.length).toBe(TOO_LONG.length);
});

test("a long message is drawn in part, wherever it shows", async () => {
  const text = "word ".repeat(1e6);
  await open({ messages: [said("question", text)], queued: [{ id: "next", label: text }] });
  await enter(named("Message"), text);
  await click("Send");
  await vi.waitFor(() => expect(root.textContent?.includes("The kernel is busy")).toBe(true), 10_000);
  expect(find(".cs-notices").textContent?.length).toBeLessThan(1000);
  expect(find(".cs-message").textContent?.length).toBeLessThan(60_000);
  expect(find(".cs-message .cs-note").textContent).toContain("of 5,000,000 characters");
});

test("an Escape that cancels an IME's candidate closes nothing", async () => {
  await open({ messages: [said("question", "Hi")] });
  await click("Edit");
  await press(named("New text"), "Escape", { isComposing: true });
  expect(root.querySelector(".cs-editor")).not.toBeNull();
  await press(named("New text"), "Escape");
  expect(root.querySelector(".cs-editor")).toBeNull();

  await click("Choose a model");
  await press(field("Another model"), "Escape", { isComposing: true });
  expect(root.querySelector(".cs-panel")).not.toBeNull();
  await press(field("Another model"), "Escape");
  expect(root.querySelector(".cs-panel")).toBeNull();
});

test("answers to a gate's questions outlast a look at its arguments", async () => {
  const questions = [{ id: "why", prompt: "Why?" }];
  await open({ messages: calling({ approval: { ...gate, display: "questions", questions } }) });
  await enter(named("Why?"), "Because");
  await click("Change arguments");
  await click("Cancel");
  expect(named("Why?").value).toBe("Because");
});

test("an edit stays when its message is far out of sight", async () => {
  const messages = Array.from({ length: 200 }, (_, at) => said(`m${at}`, `Number ${at}`));
  const kernel = await open({ messages: messages.slice(0, 1) });
  await click("Edit");
  await enter(named("New text"), "Half a thought");
  await kernel.update({ messages });
  expect(root.querySelector("[data-message=m1]")).toBeNull();
  expect(named("New text").value).toBe("Half a thought");
});

test("a file that is removed while it uploads stops, without a fault", async () => {
  const kernel = await open();
  const picker = find<HTMLInputElement>("[type=file]");
  Object.defineProperty(picker, "files", { value: [new File(["x".repeat(2 ** 21)], "big.txt")] });
  await settle(() => picker.dispatchEvent(new Event("change")));
  await vi.waitFor(() => expect(kernel.actions().length).toBe(1));
  await click("Remove big.txt");
  const read = vi.spyOn(FileReader.prototype, "readAsDataURL");
  await kernel.reply({}, "upload");
  await vi.waitFor(() => expect(read.mock.contexts[0]).toHaveProperty("readyState", 2));
  await settle();
  expect(kernel.actions().map(({ type }) => type)).toEqual(["upload", "detach"]);
  expect(root.querySelector(".cs-file, [role=alert]")).toBeNull();
});

test.each([
  [{}, ["upload", "send"], ""],
  [{ error: "big.txt is empty." }, ["upload"], "Sum it"],
])("Enter during an upload sends once the file is taken: %j", async (reply, actions, draft) => {
  const kernel = await open();
  const picker = find<HTMLInputElement>("[type=file]");
  Object.defineProperty(picker, "files", { value: [new File(["x"], "big.txt")] });
  await settle(() => picker.dispatchEvent(new Event("change")));
  await vi.waitFor(() => expect(kernel.actions().length).toBe(1));
  await enter(named("Message"), "Sum it");
  await press(named("Message"), "Enter");
  expect(find(".cs-composer [role=status]").textContent).toBe("Sending once attached");
  await kernel.reply(reply, "upload");
  await vi.waitFor(() => expect(root.querySelector(".cs-composer [role=status]")).toBeNull());
  await settle();
  expect([kernel.actions().map(({ type }) => type), named("Message").value]).toEqual([actions, draft]);
});
