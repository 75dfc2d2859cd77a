import { expect, test } from "vitest";
import { webUrl } from "../../src/apps/requests";
import { policyFor } from "../../src/apps/sandbox";
import { isLight } from "../../src/apps/theme";

const LOCAL = new URL("http://localhost:8888/lab");
const HUB = new URL("https://hub.example.org/user/a/lab");

const rules = (declared: unknown, page = LOCAL) =>
  Object.fromEntries(
    policyFor(declared, page)
      .split("; ")
      .map((rule) => [rule.split(" ")[0], rule.split(" ").slice(1)]),
  );

test.each([undefined, null, "text", [], { connectDomains: "https://a.example" }])(
  "nothing outside the page is allowed where the declaration is %j",
  (declared) => {
    const sources = new Set(Object.values(rules(declared)).flat());
    expect(sources).toEqual(new Set(["'none'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:"]));
  },
);

test("each kind of declared domain widens its own rules, and no other", () => {
  const policy = rules({
    connectDomains: ["wss://live.example"],
    resourceDomains: ["https://*.cdn.example"],
    frameDomains: ["https://video.example/embed/"],
  });
  const allowing = (source: string) => Object.keys(policy).filter((rule) => policy[rule]?.includes(source));
  expect(allowing("wss://live.example")).toEqual(["connect-src"]);
  expect(allowing("https://video.example/embed/")).toEqual(["frame-src"]);
  expect(allowing("https://*.cdn.example")).toEqual(
    ["script", "style", "img", "font", "media"].map((kind) => `${kind}-src`),
  );
});

test.each(["*", "https:", "https://*", "*.com", "'self'", "a.example b.example", "a.example;x", 'a"b', 7])(
  "%j is not a domain",
  (source) => expect(rules({ frameDomains: [source] })["frame-src"]).toEqual(["'none'"]),
);

test.each([
  ["http://localhost:8888", LOCAL, false],
  ["http://127.0.0.1:8888", LOCAL, false],
  ["http://LOCALHOST:*", LOCAL, false],
  ["http://localhost:9000", LOCAL, true],
  ["https://hub.example.org", HUB, false],
  ["https://*.example.org:443", HUB, false],
  ["https://maps.example.org", HUB, true],
])("declaring %s on %s is allowed: %s", (source, page, allowed) => {
  expect(rules({ frameDomains: [source] }, page)["frame-src"]).toEqual([allowed ? source : "'none'"]);
});

test("only web links open", () => {
  expect(webUrl("https://example.org/a")?.host).toBe("example.org");
  for (const url of ["javascript:void 0", "file:///a", "data:text/html,a", "mailto:a@b.example", "/lab"]) {
    expect(webUrl(url)).toBeUndefined();
  }
});

test("light text is told from dark in both forms of computed colour", () => {
  const colours = [
    "rgb(250, 250, 250)",
    "rgba(0, 0, 0, 0.87)",
    "color(srgb 0.9 0.9 1)",
    "color(srgb 0.1 0 0)",
  ];
  expect(colours.map(isLight)).toEqual([true, false, true, false]);
});
