import { render } from "preact";
import { Chat } from "./chat/chat";
import { Connection } from "./host/connection";
import type { AnyModel } from "./host/model";

/**
 * Hides the transcript that the kernel keeps in the notebook, for as long as a view is on the page.
 * A rule in the transcript that looked for the view would search all of its messages after every change.
 */
function hidingTranscript(modelId: string): string {
  const kept = `.${CSS.escape(`cellside-${modelId}-kept`)}`;
  return `${kept}, .jp-OutputArea-child:has(> * > .cellside-transcript > ${kept}) { display: none }`;
}

export default () => {
  let connection: Connection;
  return {
    initialize({ model }: { model: AnyModel }) {
      connection = new Connection(model);
      return () => connection.close();
    },
    render({ el }: { el: HTMLElement }) {
      const hiding = hidingTranscript(connection.model.get("snapshot").model_id);
      render([<style>{hiding}</style>, <Chat connection={connection} />], el);
      return () => render(null, el);
    },
  };
};
