import type { VNode } from "preact";
import { FormDialog } from "../actions/form-dialog.js";

const KEYS = {
  "j k": "Next and previous row",
  Enter: "Open the row",
  "1 2 3": "Overview, graph and batches",
  "/": "Filter tasks",
  "[ ]": "Previous and next tab of a task",
  Esc: "Close",
  t: "Light or dark",
  "?": "This list",
};

export const Help = ({ onClose }: { onClose(): void }): VNode => (
  <FormDialog title="Keyboard shortcuts" onClose={onClose}>
    {Object.entries(KEYS).map(([keys, meaning]) => (
      <div key={keys} class="spread">
        {meaning}
        <span class="buttons">
          {keys.split(" ").map((key) => (
            <kbd key={key}>{key}</kbd>
          ))}
        </span>
      </div>
    ))}
  </FormDialog>
);
