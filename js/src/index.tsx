import { render } from "preact";
import { Chat } from "./chat/chat";
import { Connection } from "./host/connection";
import type { AnyModel } from "./host/model";

export default () => {
  let connection: Connection;
  return {
    initialize({ model }: { model: AnyModel }) {
      connection = new Connection(model);
    },
    render({ el }: { el: HTMLElement }) {
      render(<Chat connection={connection} />, el);
      return () => render(null, el);
    },
  };
};
