// Every action with its keys. The buttons, the key handler and the help all come from this one table.

import { stepAttribute } from "./panels/attributes.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const REASON_KEYS = { "wrong-label": "W", loose: "L", duplicate: "D", "not-there": "N" };

export function actionsOf(editor) {
  const { store, viewport, edits, flow, pointer, toolbox, names, config, parts } = editor;
  const tool = (name, key, text) => ({ keys: [key], text, run: () => toolbox.use(name), isOn: () => store.tool === name });
  const later = (name) => () => editor.later?.[name](editor);

  function escape() {
    if (parts.tone.matches(":popover-open")) parts.tone.hidePopover();
    else if (pointer.isDown) pointer.cancel();
    else if (store.sketch) store.setSketch(null);
    else if (store.tool !== "select") toolbox.use("select");
    else if (store.handle === null) store.choose([]);
    else store.set({ handle: null });
  }

  function tone() {
    parts.tone.togglePopover();
    parts.tone.elements.brightness.focus();
  }

  function nudge(event) {
    edits.nudge(ARROWS[event.key].map((way) => way * (event.shiftKey ? 10 : 1)), event.altKey);
  }

  function follow() {
    store.set({ follows: !store.follows });
    localStorage.setItem("truemark:follows", store.follows);
    if (store.follows) edits.look();
    else viewport.fit();
  }

  function filter() {
    store.set({ chosenTab: "marks" });
    queueMicrotask(() => parts.filter.elements.label.focus());
  }

  function digit({ key }) {
    const { question } = store.item;
    if (!question && key === "0") return editor.pen.ask();
    if (!question) return edits.takeLabel(names.onDigit(Number(key)));
    store.answer(key);
    parts.answer.value = key;
    if (!question.is_count) parts.answer.focus(); // more digits may follow
  }

  const reasons = config.reasons.map(([reason, text]) => [
    reason,
    { keys: [REASON_KEYS[reason]], text: `Reject: ${text.toLowerCase()}`, run: () => edits.decide("reject", reason) },
  ]);

  return {
    Marks: {
      accept: { keys: ["A"], text: "Accept, and move on", run: () => edits.decide("accept") },
      reject: { keys: ["X"], text: "Reject, and move on", run: () => edits.decide("reject") },
      ...Object.fromEntries(reasons),
      comment: { keys: ["C"], text: "Comment on the last verdict", run: () => edits.comment() },
      next: { keys: ["J"], text: "Next mark", repeats: true, run: () => edits.step(1) },
      previous: { keys: ["K"], text: "Previous mark", repeats: true, run: () => edits.step(-1) },
      finding: { keys: ["Shift+F"], text: "Next rule finding", run: () => editor.findings?.next() },
      relabel: { keys: ["E"], text: "Relabel by typing", run: () => edits.askLabel() },
      digit: { keys: [..."1234567890"], shown: "1–9", text: "Relabel, or with a drawing tool choose the next label. 0 types it.", run: digit },
      attribute: { keys: [..."123456789"].map((place) => `Shift+${place}`), shown: "Shift+1–9", text: "Set the label's attributes", run: ({ code }) => stepAttribute(editor, code.at(-1) - 1) },
    },
    "Several marks": {
      all: { keys: ["Ctrl+A"], text: "Select all. Or Shift-click, or Shift-drag a band.", run: () => store.choose(store.visible.filter((mark) => !mark.isLocked)) },
      copy: { keys: ["Ctrl+C"], text: "Copy", run: later("copy") },
      paste: { keys: ["Ctrl+V"], text: "Paste, here or on another image", run: later("paste") },
      lock: { keys: ["Shift+L"], text: "Lock or unlock", run: () => edits.lock() },
      cycle: { keys: ["Shift+J"], text: "Next overlapping mark, or Alt-click", run: () => edits.cycle() },
      alike: { keys: ["Shift+M"], text: "Propose more like this one", run: later("proposeAlike") },
      dropTail: { keys: ["Shift+D"], text: "Drop this proposal and those less alike", run: later("dropTail") },
    },
    Images: {
      submit: { keys: ["Enter"], text: "Accept the rest, and go on", movesOn: true, run: (event) => (event.key && toolbox.enter()) || flow.submit() },
      answer: { keys: ["Q"], text: "Type the question's answer", run: () => (parts.answer.focus(), parts.answer.select()) },
      agree: { keys: ["Shift+A"], text: "Agree with the judge, and go on", movesOn: true, run: () => flow.agree(store.advice) },
      correct: { keys: ["Shift+E"], text: "Correct the judge's marks", run: () => edits.correct(store.advice) },
      rejectImage: { keys: ["Shift+X"], text: "Reject the image", movesOn: true, run: () => flow.rejectImage() },
      skip: { keys: ["S"], text: "Skip", movesOn: true, run: () => flow.skip() },
      rework: { keys: ["Shift+R"], text: "Send back for rework", run: () => flow.sendBack(), isOff: () => store.item?.is_blind },
      thread: { keys: ["Shift+Q"], text: "Ask the leads, or comment", run: later("startThread") },
      back: { keys: ["P"], text: "Step back to the last image", always: true, run: () => flow.stepBack(), isOff: () => !flow.done.length },
    },
    Drawing: {
      select: tool("select", "V", "Select and move"),
      box: tool("box", "B", "Box"),
      extreme: tool("extreme", "Shift+B", "Box from four outermost points"),
      rotated: tool("rotated", "Shift+O", "Rotated box"),
      polygon: tool("polygon", "G", "Polygon"),
      line: tool("line", "I", "Line"),
      point: tool("point", "O", "Point"),
      skeleton: tool("skeleton", "Shift+K", "Skeleton of keypoints"),
      note: { keys: ["T"], text: "Note on the whole image", run: () => edits.addNote() },
      escape: { keys: ["Escape"], shown: "Esc", text: "Cancel, or drop the focus", midDrag: true, run: escape },
    },
    "Models and masks": {
      clickBox: tool("clickBox", "Shift+C", "One click for a box"),
      clickPolygon: tool("clickPolygon", "Shift+G", "One click for a polygon"),
      region: tool("region", "R", "Click regions of a mask in or out"),
      brush: tool("brush", "U", "Brush"),
      eraser: tool("eraser", "Y", "Eraser"),
      smaller: { keys: ["["], text: "Smaller brush", repeats: true, run: () => store.set({ brush: Math.max(2, store.brush / 1.3) }) },
      larger: { keys: ["]"], text: "Larger brush", repeats: true, run: () => store.set({ brush: Math.min(150, store.brush * 1.3) }) },
    },
    Fixing: {
      nudge: { keys: Object.keys(ARROWS), shown: "Arrows", text: "Move 1 px; Shift: 10; Alt: resize", repeats: true, run: nudge },
      nextHandle: { keys: ["."], text: "Next corner, vertex or keypoint", repeats: true, run: () => (toolbox.tool.skip ? toolbox.tool.skip() : edits.stepHandle(1)) },
      previousHandle: { keys: [","], text: "Previous one", repeats: true, run: () => edits.stepHandle(-1) },
      addVertex: { keys: ["M"], text: "Add a vertex, or drag an edge's dot", run: () => edits.addVertex() },
      state: { keys: ["Shift+H"], text: "Make the keypoint hidden, absent or visible", run: () => edits.stepState() },
      remove: { keys: ["Delete", "Backspace"], text: "Remove the vertex or the mark", run: () => edits.remove() },
      undo: { keys: ["Ctrl+Z"], text: "Undo", repeats: true, run: () => (store.sketch?.clicks ? edits.takeBackClick() : store.undo()), isOff: () => !store.past.length && !store.sketch },
      redo: { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], text: "Redo", repeats: true, run: () => store.redo(), isOff: () => !store.future.length },
    },
    Viewing: {
      follow: { keys: ["Z"], text: "Zoom to each mark in turn", run: follow, isOn: () => store.follows },
      fit: { keys: ["F"], text: "Fit the image", run: () => viewport.fit() },
      look: { keys: ["Shift+V"], text: "Look at the whole image for missed objects", run: () => (store.looking ? store.set({ looking: false }) : edits.lookAtWhole()), isOn: () => store.looking },
      tone: { keys: ["Shift+I"], text: "Brightness and contrast", run: tone },
      predictions: { keys: ["Shift+P"], text: "Show each model's or file's predictions in turn", run: later("stepPredictions"), isOn: () => store.predictionsBy !== null, isOff: () => store.item?.is_blind },
      zoomIn: { keys: ["+", "="], text: "Zoom in, or use the wheel", repeats: true, run: () => viewport.zoomBy(1.4) },
      zoomOut: { keys: ["-"], text: "Zoom out", repeats: true, run: () => viewport.zoomBy(1 / 1.4) },
      pan: { keys: [" "], shown: "Space", text: "Hold and drag to pan", repeats: true, run: () => (pointer.spaceHeld = true) },
      hide: { keys: ["H"], text: "Hide the marks", run: () => store.set({ hidden: !store.hidden }), isOn: () => store.hidden },
      filter: { keys: ["/"], text: "Filter the marks", run: filter },
      help: { keys: ["?"], text: "Show the keys", always: true, run: () => parts.help.showModal() },
    },
  };
}
