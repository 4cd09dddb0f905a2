// Every action with its keys. The buttons, the key handler and the help all come from this one table.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const REASON_KEYS = { "wrong-label": "W", loose: "L", duplicate: "D", "not-there": "N" };

export function actionsOf({ store, viewport, edits, flow, pointer, names, findings, config, parts }) {
  const useTool = (tool) => {
    pointer.cancel();
    viewport.stage.style.cursor = tool === "select" ? "" : "crosshair";
    const tip = tool !== "select" && store.drawsFaults ? "Draw where the image fails. To mark objects instead, open the Marks tab." : "";
    store.set({ tool, hidden: false, tip, ...(tool === "select" && { evidenceFor: null }) });
    pointer.tool.start?.();
  };
  const tool = (name, key, text) => ({ keys: [key], text, run: () => useTool(name), isOn: () => store.tool === name });

  function escape() {
    if (pointer.isDown || store.sketch) pointer.cancel();
    else if (store.tool !== "select") useTool("select");
    else store.set(store.handle === null ? { focus: null } : { handle: null });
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
    if (!question) return edits.relabel(names.onDigit(Number(key)));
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
      finding: { keys: ["Shift+F"], text: "Next rule finding", run: () => findings.next() },
      relabel: { keys: ["E"], text: "Relabel by typing", run: () => edits.askLabel() },
      digit: { keys: [..."1234567890"], shown: "1–9", text: "Relabel by number, or answer", run: digit },
    },
    Images: {
      submit: { keys: ["Enter"], text: "Accept the rest, and go on", run: (event) => (store.tool !== "select" && event.key ? pointer.finish() : flow.submit()) },
      answer: { keys: ["Q"], text: "Type the question's answer", run: () => (parts.answer.focus(), parts.answer.select()) },
      agree: { keys: ["Shift+A"], text: "Agree with the judge, and go on", run: () => flow.agree(store.advice) },
      correct: { keys: ["Shift+E"], text: "Correct the judge's marks", run: () => edits.correct(store.advice) },
      rejectImage: { keys: ["Shift+X"], text: "Reject the image", run: () => flow.rejectImage() },
      skip: { keys: ["S"], text: "Skip", run: () => flow.skip() },
      rework: { keys: ["Shift+R"], text: "Send back for rework", run: () => flow.sendBack(), isOff: () => store.item?.is_blind },
      back: { keys: ["P"], text: "Step back to the last image", always: true, run: () => flow.stepBack(), isOff: () => !flow.done.length },
    },
    Drawing: {
      select: tool("select", "V", "Select and move"),
      box: tool("box", "B", "Box"),
      polygon: tool("polygon", "G", "Polygon"),
      line: tool("line", "I", "Line"),
      point: tool("point", "O", "Point"),
      note: { keys: ["T"], text: "Note on the whole image", run: () => edits.addNote() },
      escape: { keys: ["Escape"], shown: "Esc", text: "Cancel, or drop the focus", midDrag: true, run: escape },
    },
    "Pixel masks": {
      region: tool("region", "R", "Click regions in or out"),
      brush: tool("brush", "U", "Brush"),
      eraser: tool("eraser", "Y", "Eraser"),
      smaller: { keys: ["["], text: "Smaller brush", repeats: true, run: () => store.set({ brush: Math.max(2, store.brush / 1.3) }) },
      larger: { keys: ["]"], text: "Larger brush", repeats: true, run: () => store.set({ brush: Math.min(150, store.brush * 1.3) }) },
    },
    Fixing: {
      nudge: { keys: Object.keys(ARROWS), shown: "Arrows", text: "Move 1 px; Shift: 10; Alt: resize", repeats: true, run: nudge },
      nextHandle: { keys: ["."], text: "Next corner or vertex", repeats: true, run: () => edits.stepHandle(1) },
      previousHandle: { keys: [","], text: "Previous corner or vertex", repeats: true, run: () => edits.stepHandle(-1) },
      addVertex: { keys: ["M"], text: "Add a vertex, or drag an edge's dot", run: () => edits.addVertex() },
      remove: { keys: ["Delete", "Backspace"], text: "Remove the vertex or the mark", run: () => edits.remove() },
      undo: { keys: ["Ctrl+Z"], text: "Undo", repeats: true, run: () => store.undo(), isOff: () => !store.past.length },
      redo: { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], text: "Redo", repeats: true, run: () => store.redo(), isOff: () => !store.future.length },
    },
    Viewing: {
      follow: { keys: ["Z"], text: "Zoom to each mark in turn", run: follow, isOn: () => store.follows },
      fit: { keys: ["F"], text: "Fit the image", run: () => viewport.fit() },
      zoomIn: { keys: ["+", "="], text: "Zoom in, or use the wheel", repeats: true, run: () => viewport.zoomBy(1.4) },
      zoomOut: { keys: ["-"], text: "Zoom out", repeats: true, run: () => viewport.zoomBy(1 / 1.4) },
      pan: { keys: [" "], shown: "Space", text: "Hold and drag to pan", repeats: true, run: () => (pointer.spaceHeld = true) },
      hide: { keys: ["H"], text: "Hide the marks", run: () => store.set({ hidden: !store.hidden }), isOn: () => store.hidden },
      filter: { keys: ["/"], text: "Filter the marks", run: filter },
      help: { keys: ["?"], text: "Show the keys", always: true, run: () => parts.help.showModal() },
    },
  };
}
