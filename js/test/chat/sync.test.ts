import { afterEach, expect, test, vi } from "vitest";
import { click, enter } from "../ui/page";
import { named, open } from "./kernel";

afterEach(() => vi.useRealTimers());

test.each([
  [0, [0, null]],
  [5, [0, null, 0]],
])("a poll asks for the thread again only if patches were lost: kernel at %i", async (latest, asked) => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const kernel = await open();
  await kernel.reply({ value: { working: [], time: 0, latest: 0 } }, "sync");
  await enter(named("Message"), "Hi");
  await click("Send");
  vi.advanceTimersByTime(3000);
  await kernel.reply({ value: { working: [2], time: 0, latest } }, "sync");
  const numbers = () => kernel.syncs.map(({ action }) => action.type === "sync" && action.number);
  await vi.waitFor(() => expect(numbers()).toEqual(asked));
});
