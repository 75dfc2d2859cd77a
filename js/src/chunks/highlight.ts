// Highlights code as runs of text, so that no HTML has to be trusted.
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import julia from "highlight.js/lib/languages/julia";
import kotlin from "highlight.js/lib/languages/kotlin";
import latex from "highlight.js/lib/languages/latex";
import lua from "highlight.js/lib/languages/lua";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import matlab from "highlight.js/lib/languages/matlab";
import powershell from "highlight.js/lib/languages/powershell";
import python from "highlight.js/lib/languages/python";
import pythonRepl from "highlight.js/lib/languages/python-repl";
import r from "highlight.js/lib/languages/r";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import scala from "highlight.js/lib/languages/scala";
import shell from "highlight.js/lib/languages/shell";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";

const LANGUAGES = {
  bash,
  c,
  cpp,
  csharp,
  css,
  diff,
  dockerfile,
  go,
  ini,
  java,
  javascript,
  json,
  julia,
  kotlin,
  latex,
  lua,
  makefile,
  markdown,
  matlab,
  powershell,
  python,
  "python-repl": pythonRepl,
  r,
  ruby,
  rust,
  scala,
  shell,
  sql,
  typescript,
  xml,
  yaml,
};
for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);
hljs.registerAliases(["python3", "py3"], { languageName: "python" });
hljs.registerAliases(["postgresql", "postgres", "mysql", "sqlite", "duckdb"], { languageName: "sql" });
hljs.registerAliases(["jsonl", "ndjson", "geojson"], { languageName: "json" });

/** The scopes of highlight.js that share each of our colours. */
const SCOPES = {
  keyword: "keyword literal doctag name selector-tag template-tag section",
  string: "string regexp char link code",
  number: "number symbol bullet",
  comment: "comment quote",
  title: "title selector-id selector-class",
  builtin: "built_in type",
  property: "attr attribute property variable template-variable",
  meta: "meta",
  added: "addition",
  removed: "deletion",
  "": "subst",
};
const TONES = new Map(
  Object.entries(SCOPES).flatMap(([tone, scopes]) =>
    scopes.split(" ").map((scope) => [scope, tone] as const),
  ),
);
const ESCAPES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#x27;": "'",
};
// Some grammars take quadratic time on one long word or line, which is data and gains little from colour.
const LONG_LINE = /^.{1000}/m;

export type Run = [tone: string, text: string];

/** The code as runs of one colour each, or nothing if the language is unknown. */
export function highlight(code: string, language: string): Run[] | undefined {
  if (!hljs.getLanguage(language) || LONG_LINE.test(code)) return;
  const html = hljs.highlight(code, { language, ignoreIllegals: true }).value;
  const runs: Run[] = [];
  const tones: string[] = [];
  for (const [piece, scope] of html.matchAll(/<span class="(?:hljs-)?([\w-]*)[^>]*>|<\/span>|[^<]+/g)) {
    const tone = tones.at(-1) ?? "";
    if (scope !== undefined) tones.push(TONES.get(scope) ?? tone);
    else if (piece === "</span>") tones.pop();
    else {
      const text = piece.replace(/&[#\w]+;/g, (entity) => ESCAPES[entity] ?? entity);
      const last = runs.at(-1);
      if (last?.[0] === tone) last[1] += text;
      else runs.push([tone, text]);
    }
  }
  return runs;
}
