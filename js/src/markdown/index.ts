export { Code } from "./code";
export { CopyButton } from "./copy";
export { Markdown } from "./markdown";
export { SafeImage, safeHref } from "./safe";
