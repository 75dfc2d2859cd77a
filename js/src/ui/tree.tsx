import { Component, type ComponentChildren, type ComponentType } from "preact";
import { useContext, useMemo, useRef } from "preact/hooks";
import type { UiNode, WireNode } from "../generated/ui";
import { Chart } from "./chart";
import { faultyProp } from "./check";
import * as content from "./content";
import { type Extra, type Invoke, isRecord, own, type Props, TreeContext } from "./context";
import * as controls from "./controls";
import { Button, Form } from "./forms";
import * as layout from "./layout";
import { Table } from "./table";

// The kernel's limits, with room for what the chat wraps around a tree.
const MAX_DEPTH = 80;
const MAX_NODES = 20_000;

type Entry<Node> = [ComponentType<Props<Node>>, ...(keyof Node & string)[]];

/** Each component, and the props that it cannot do without. */
const COMPONENTS: { [Node in UiNode as Node["$type"]]: Entry<Node> } = {
  Header: [content.Header, "text"],
  Text: [content.Text, "text"],
  Caption: [content.Caption, "text"],
  Markdown: [content.MarkdownText, "text"],
  Code: [content.CodeBlock, "text"],
  Fact: [content.Fact, "label", "value"],
  Badge: [content.Badge, "text"],
  Icon: [content.NamedIcon, "name"],
  Image: [content.Image, "src"],
  Alert: [content.Alert, "text"],
  Progress: [content.Progress],
  Placeholder: [({ node }) => <content.Placeholder text={node.text} />, "text"],
  Card: [layout.Card],
  Col: [layout.Col],
  Row: [layout.Row],
  Box: [layout.Box],
  Divider: [() => <hr class="cs-ui-divider" />],
  Spacer: [() => <div class="cs-ui-spacer" />],
  Carousel: [layout.Carousel],
  Tabs: [layout.Tabs, "labels"],
  ListView: [layout.ListView],
  ListViewItem: [layout.ListViewItem],
  Table: [Table, "columns", "rows", "total", "page_size"],
  Chart: [Chart, "kind", "series"],
  Form: [Form],
  Button: [Button, "label"],
  Input: [controls.Input, "label"],
  Select: [controls.Select, "label", "options"],
  RadioGroup: [controls.RadioGroup, "label", "options"],
  Checkbox: [controls.Checkbox, "label"],
  DatePicker: [controls.DatePicker, "label"],
  Slider: [controls.Slider, "label"],
};

/** Draws wire nodes. Without `invoke` its controls are disabled. */
export function Tree({ nodes, invoke, extra }: { nodes: WireNode[]; invoke?: Invoke; extra?: Extra }) {
  // A caller's new closure on each render must not redraw every node.
  const latest = useRef(invoke);
  if (invoke) latest.current = invoke;
  const live = Boolean(invoke);
  const context = useMemo(() => {
    const call: Invoke = async (ref, payload) => latest.current?.(ref, payload);
    return { invoke: live ? call : undefined, extra };
  }, [live, extra]);
  const fault = useMemo(() => limitFault(nodes), [nodes]);
  return (
    <TreeContext.Provider value={context}>
      <div class="cs-ui mathjax_ignore tex2jax_ignore">
        {fault ? <content.Placeholder text={fault} /> : drawAll(nodes)}
      </div>
    </TreeContext.Provider>
  );
}

function limitFault(nodes: unknown): string | undefined {
  if (!Array.isArray(nodes)) return "This layout is malformed.";
  let level: unknown[] = nodes;
  for (let depth = 0, count = 0; level.length; depth++) {
    count += level.length;
    if (depth > MAX_DEPTH || count > MAX_NODES) return "This layout is too deep or too large to show.";
    level = level.flatMap((node) => (isRecord(node) && Array.isArray(node.children) ? node.children : []));
  }
}

/** Keys go by kind and name, not position, so that a line added above a field doesn't empty it. */
function drawAll(nodes: unknown[]): ComponentChildren[] {
  const seen = new Map<string, number>();
  return nodes.map((node) => {
    const parts = isRecord(node) ? [node.$type, node.$key ?? fieldName(node)] : [];
    const name = parts.filter((part) => typeof part === "string").join(":");
    const repeat = seen.get(name) ?? 0;
    seen.set(name, repeat + 1);
    return <Guarded key={`${repeat}:${name}`} node={node} />;
  });
}

const fieldName = (node: Record<string, unknown>) =>
  typeof node.$type === "string" && own(controls, node.$type) ? node.name || node.label : undefined;

/** Skips a node that is unchanged, and contains one that throws. */
class Guarded extends Component<{ node: unknown }, { failed?: { node: unknown } }> {
  shouldComponentUpdate(props: this["props"], state: this["state"]) {
    return props.node !== this.props.node || state.failed !== this.state.failed;
  }

  componentDidCatch() {
    this.setState({ failed: { node: this.props.node } });
  }

  render() {
    const { node } = this.props;
    const { failed } = this.state;
    if (failed && failed.node === node) return <content.Placeholder text="This part could not be drawn." />;
    return <Drawn node={node} />;
  }
}

function Drawn({ node }: { node: unknown }) {
  const { extra } = useContext(TreeContext);
  if (!isRecord(node) || typeof node.$type !== "string") {
    return <content.Placeholder text="This part is malformed." />;
  }
  const Foreign = own(extra, node.$type);
  if (Foreign) return <Foreign node={node as WireNode} />;
  const entry = own(COMPONENTS as unknown as Record<string, Entry<Record<string, unknown>>>, node.$type);
  if (!entry) return <content.Placeholder text={`Unknown component “${node.$type.slice(0, 60)}”.`} />;
  const [View, ...required] = entry;
  const prop = faultyProp(node, required);
  if (prop !== undefined)
    return <content.Placeholder text={`${node.$type} has a bad “${prop.slice(0, 60)}”.`} />;
  return <View node={node}>{drawAll((node.children as unknown[] | undefined) ?? [])}</View>;
}
