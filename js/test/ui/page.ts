import { type ComponentChild, render } from "preact";
import { act } from "preact/test-utils";
import { afterEach } from "vitest";

export const root = document.body.appendChild(document.createElement("div"));
afterEach(() => render(null, root));

export const show = (view: ComponentChild) => act(() => render(view, root));

/** Runs an action, and lets promises that are already resolved reach the page. */
export const settle = (action: () => unknown = () => {}) =>
  act(async () => {
    action();
    await new Promise((resolve) => setTimeout(resolve));
  });

export function field(label: string): HTMLInputElement {
  const found = [...root.querySelectorAll("label")].find((one) => one.textContent === label);
  const input = found && (found.querySelector("input") ?? document.getElementById(found.htmlFor));
  if (!input) throw new Error(`No field “${label}” in ${root.innerHTML}`);
  return input as HTMLInputElement;
}

export function button(name: string): HTMLButtonElement {
  const buttons = [...root.querySelectorAll("button")];
  const found = buttons.find((one) => (one.getAttribute("aria-label") ?? one.textContent) === name);
  if (!found) throw new Error(`No button “${name}” in ${root.innerHTML}`);
  return found;
}

export const click = (name: string) => settle(() => button(name).click());

export const enter = (input: string | Element, value: string) =>
  settle(() => {
    const element = (typeof input === "string" ? field(input) : input) as HTMLInputElement;
    element.value = value;
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  });

/** The fault that a screen reader gets with the field. */
export function faultOf(label: string): string | undefined {
  const id = field(label)
    .getAttribute("aria-describedby")
    ?.split(" ")
    .find((one) => one.endsWith("fault"));
  return (id && document.getElementById(id)?.textContent) || undefined;
}

/** A call that ends when the test says so. */
export function pending() {
  let [resolve, reject] = [(_: unknown) => {}, (_: unknown) => {}];
  const promise = new Promise((...settlers) => {
    [resolve, reject] = settlers;
  });
  return { promise, resolve, reject };
}
