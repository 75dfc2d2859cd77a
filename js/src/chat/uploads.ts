import { useState } from "preact/hooks";
import { type Attached, useChat } from "../chat-context";

// Jupyter's websocket drops a message over 10 MB. A multiple of 3, so that base64 needs no padding between.
const PIECE = 3 * 2 ** 19;

export interface Upload extends Attached {
  pending?: boolean;
}

function base64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("A file could not be read. Folders can’t be attached."));
    reader.readAsDataURL(blob);
  });
}

/** The draft's attachments. The kernel checks each as it arrives, so a refusal comes before Send. */
export function useUploads(onRefusal: (text: string) => void) {
  const chat = useChat();
  const [uploads, setUploads] = useState<Upload[]>([]);
  const [removed] = useState(() => new Set<string>());
  const drop = (key: string) => setUploads((all) => all.filter((upload) => upload.key !== key));

  async function attach(file: File): Promise<void> {
    const { name, size } = file;
    const key = Math.random().toString(36).slice(2);
    setUploads((all) => [...all, { key, name, size, pending: true }]);
    try {
      for (let offset = 0; offset === 0 || offset < size; offset += PIECE) {
        const data = await base64(file.slice(offset, offset + PIECE));
        if (removed.has(key)) break;
        await chat.act({ type: "upload", upload: key, name, size, offset, data });
      }
      setUploads((all) => all.map((upload) => (upload.key === key ? { key, name, size } : upload)));
    } catch (error) {
      drop(key);
      if (!removed.has(key)) onRefusal((error as Error).message);
    }
  }

  function detach(key: string): void {
    removed.add(key);
    drop(key);
    chat.tell({ type: "detach", name: key });
  }

  return { uploads, setUploads, attach, detach };
}
