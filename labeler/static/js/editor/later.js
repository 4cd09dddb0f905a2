// What the first image can be shown without. It is fetched as soon as that is on screen.

import { proposeAlike, dropTail } from "./alike.js";
import { copy, paste } from "./clipboard.js";
import { Crowd } from "./crowd.js";
import { examplesOf, fillGuide } from "./panels/guide.js";
import { Threads } from "./panels/threads.js";
import { keepPredictions, stepPredictions } from "./predictions.js";
import { moreTools } from "./tools/more.js";
import { askWorker } from "./worker.js";

export function complete(editor) {
  const segment = async (item, prompt) => (await askWorker(editor, item, "segment", prompt, "You can still draw it."))?.mask;
  Object.assign(editor.toolbox.tools, moreTools(editor, segment));
  editor.renderer.crowd = new Crowd(editor, editor.renderer.figures);
  const threads = new Threads(editor);
  editor.later = { startThread: () => threads.start(), copy, paste, proposeAlike, dropTail, keepPredictions, stepPredictions, examplesOf };
  fillGuide(editor);
  editor.element.dataset.complete = "";
  editor.store.set({});
}
