import { expect, test } from "vitest";
import { button, click, enter, field, settle } from "../ui/page";
import { calling, cell, find, named, open, said } from "./kernel";

const gate = { id: "gate", args_form: { properties: { note: { type: "string" } } } };
const expectFocus = (element: Element) => expect(document.activeElement?.outerHTML).toBe(element.outerHTML);

/** As a keyboard does it: the button has the focus first. */
async function use(name: string) {
  button(name).focus();
  await click(name);
}

test("an answer hands the focus to the composer", async () => {
  const kernel = await open({ messages: calling({ approval: gate }) });
  await use("Allow");
  await kernel.reply();
  expectFocus(named("Message"));
});

test("a refused answer gives the focus back to its button", async () => {
  const kernel = await open({ messages: calling({ approval: gate }) });
  await use("Deny");
  button("Deny").blur(); // As a browser does to a button that is disabled.
  await kernel.reply({ error: "No" });
  expectFocus(button("Deny"));
});

test("a late reply leaves the focus where the person has gone since", async () => {
  const kernel = await open({ messages: calling({ approval: gate }, { form: { type: "string" } }) });
  await use("Allow");
  field("Answer").focus();
  await kernel.reply();
  expectFocus(field("Answer"));

  await enter(named("Message"), "Hello");
  await use("Send");
  cell.focus();
  await kernel.reply({ error: "No" });
  expect(named("Message").value).toBe("Hello");
  expectFocus(cell);
});

test("leaving an edit hands the focus to the composer", async () => {
  const kernel = await open({ messages: [said("question", "Hi")] });
  await use("Edit");
  expectFocus(named("New text"));
  await click("Ask again");
  await kernel.reply();
  expectFocus(named("Message"));
});

test("the question before clearing takes the focus once", async () => {
  const kernel = await open({ messages: [said("question", "Hi")] });
  await use("New chat");
  expectFocus(button("Cancel"));
  cell.focus();
  await kernel.update({ usage: { input_tokens: 1 } });
  expectFocus(cell);
});

test("a panel that replaces another keeps the focus", async () => {
  await open({ tools: [{ name: "work", kind: "frontend" }] });
  await use("Choose a model");
  await use("Tools");
  expectFocus(find(".cs-panel"));
  await use("Close");
  expectFocus(button("Tools"));
});

test("the focus follows a gate's steps, there and back", async () => {
  const options = [{ id: "always", label: "Always", confirm: true }];
  const kernel = await open({ messages: calling({ approval: { ...gate, options } }) });
  await use("Change arguments");
  expectFocus(field("Note"));
  await use("Cancel");
  expectFocus(button("Change arguments"));
  await use("Always");
  expect(document.activeElement?.textContent).toContain("are you sure?");
  await use("Back");
  await settle();
  expectFocus(button("Always"));
  expect(kernel.actions()).toEqual([]);
});
