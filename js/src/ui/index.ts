export type { WireNode } from "../generated/ui";
export type { Extra, Invoke } from "./context";
export { Fields } from "./fields";
export { SchemaForm } from "./form/schema-form";
export type { JsonSchema } from "./form/shape";
export { Tree } from "./tree";
