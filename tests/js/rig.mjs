// The editor with no page: its real store, tools and edits, on a stage where a screen pixel is an image pixel.

import { Edits } from "../../labeler/static/js/editor/edits.js";
import { Names } from "../../labeler/static/js/editor/names.js";
import { Pen } from "../../labeler/static/js/editor/pen.js";
import { Store } from "../../labeler/static/js/editor/store.js";
import { Toolbox } from "../../labeler/static/js/editor/toolbox.js";
import { moreTools } from "../../labeler/static/js/editor/tools/more.js";

export const IMAGE = { width: 800, height: 500 };
export const inFractions = (numbers) => numbers.map((number, index) => number / (index % 2 ? 500 : 800));
export const inPixels = (numbers) => numbers.map((number, index) => Math.round(number * (index % 2 ? 500 : 800)) + 0);
export const box = (label, sides, more) => ({ shape: "box", label, box: inFractions(sides), ...more });
export const by = (judge, decision) => ({ judge, judge_kind: "person", decision, reason: "", comment: "" });

export const itemOf = (marks, image = {}) => ({
  image: { ...IMAGE, version: 0, verdict: null, advice: [], ...image },
  annotation: { id: 1, author: "detr" },
  marks: marks.map((mark, place) => ({ id: place + 1, verdict: null, advice: [], ...mark })),
  scene: null,
  answer: "",
});

export function memory(value = null) {
  return { read: () => value, write: (given) => (value = JSON.parse(JSON.stringify(given))) };
}

/** `typed` holds the answers that the label picker will give, and `segment` stands in for the model. */
export function rig(marks = [], { schema, segment, kept = memory() } = {}) {
  const store = new Store([]);
  const viewport = {
    image: { ...IMAGE, scale: 1 }, scale: 1, size: [800, 500], room: [800, 500],
    toImage: inFractions, toScreen: ([x, y]) => [x * 800, y * 500], fit() {}, reveal() {}, panBy() {},
  };
  const names = new Names({ labels: [["cat", "#ff0000"], ["dog", "#00ff00"]], tags: [], palette: ["#000000", "#111111"], label_schema: schema });
  const editor = { store, viewport, names, typed: [], asked: 0, clipboard: memory() };
  const label = async () => (editor.asked++, editor.typed.shift() ?? null);
  editor.pen = new Pen(editor, kept, label);
  editor.edits = new Edits(editor, { label });
  const toolbox = (editor.toolbox = new Toolbox(editor));
  Object.assign(toolbox.tools, moreTools(editor, segment ?? (async () => null)));
  store.open(itemOf(marks));

  return Object.assign(editor, {
    values: () => store.work.marks.map(({ value }) => value),
    labels: () => editor.values().map(({ label: name }) => name),
    async click(at, event = {}) {
      const gesture = toolbox.press(at, event);
      await (gesture?.click ? gesture.click() : store.choose([]));
    },
    async drag(from, to, event = {}) {
      const gesture = toolbox.press(from, event);
      gesture?.drag?.(to);
      await gesture?.drop?.();
    },
  });
}

/** Numbers from 0 to 1, the same for one seed (Park and Miller's). */
export function chance(seed) {
  let state = (seed + 1) * 48271;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}
