export type { WireNode } from "../generated/ui";
export type { Extra, Invoke } from "./context";
export { Fields } from "./fields";
export { titled } from "./form/field";
export { SchemaForm } from "./form/schema-form";
export type { JsonSchema } from "./form/shape";
export { Tree } from "./tree";
