import { render } from "preact";
import { Chat } from "./chat/chat";
import { Connection } from "./host/connection";
import { KeptTranscript } from "./host/keeping";
import type { AnyModel } from "./host/model";

export default () => {
  let connection: Connection;
  let transcript: KeptTranscript;
  return {
    initialize({ model }: { model: AnyModel }) {
      connection = new Connection(model);
      transcript = new KeptTranscript(model.widget_manager, model.get("snapshot").model_id);
      return () => {
        connection.close();
        transcript.close();
      };
    },
    render({ el }: { el: HTMLElement }) {
      const uncover = transcript.cover();
      render([<style>{transcript.hiding}</style>, <Chat connection={connection} />], el);
      return () => {
        render(null, el);
        uncover();
      };
    },
  };
};
