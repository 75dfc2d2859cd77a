import { expect, test, vi } from "vitest";
import type { Message } from "../../src/generated/chat";
import { find, open, said } from "./kernel";

const status = () => find(".cs-hidden-text[role=status]").textContent;
const expectSaid = (text: string) => vi.waitFor(() => expect(status()).toBe(text), 10_000);
const answer = (id: string, text: string, more: Partial<Message> = {}) => ({
  messages: [{ ...said(id, text, "assistant"), ...more }],
});

test("an answer is read without its marks, once it has ended", async () => {
  const kernel = await open(answer("old", "From before"));
  const text =
    "## Sum\n\nThe **mean**, see [docs](https://example.com)\n\n|a|b|\n|-|-|\n|1|2|\n\n```py\nx\n```";
  await kernel.update(answer("new", text, { status: "running" }));
  expect(status()).toBe("");
  await kernel.update(answer("new", text));
  await expectSaid("Answer: Sum The mean, see docs a b 1 2 x");
});

test("an answer that comes whole, or is the same as the last, is news too", async () => {
  const kernel = await open();
  for (const id of ["one", "two"]) {
    await kernel.update(answer(id, "Yes"));
    expect(status()).toBe("");
    await expectSaid("Answer: Yes");
  }
});

test("an answer that ends early doesn't sound finished", async () => {
  const kernel = await open();
  await kernel.update(answer("one", "Half", { status: "incomplete", reason: "cancelled" }));
  await expectSaid("Stopped.");
  await kernel.update(answer("two", "Half", { status: "incomplete", reason: "length" }));
  await expectSaid("Answer: Half The answer reached the model’s length limit.");
});
