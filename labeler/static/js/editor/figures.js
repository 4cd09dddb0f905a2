// One mark as SVG, in screen pixels from the image's top left corner.

import { svg } from "../dom.js";
import { columns, decode } from "./runs.js";
import { bounds, edges, handles, isPath, outline } from "./shapes.js";
import { midpoint } from "./shapes/plane.js";
import { KNOB } from "./shapes/rotated.js";
import { FIRST_KEYPOINT, bones } from "./shapes/skeleton.js";
import { isFixed, isRejected, isUnlabelled, nameOf } from "./work.js";

const NAME_HEIGHT = 17;
const MAX_NAME = 40;

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "600 11.5px Inter, system-ui, sans-serif" });
const widths = new Map();
const maskPaths = new WeakMap();

function widthOf(text) {
  if (!widths.has(text)) widths.set(text, Math.ceil(ruler.measureText(text).width) + 10);
  return widths.get(text);
}

function isDark(colour) {
  const [red, green, blue] = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 110;
}

export function caption(mark) {
  const name = mark.isEvidence ? mark.value.label || "fails here" : isUnlabelled(mark) ? "no label" : nameOf(mark);
  const sign = mark.isEvidence || isUnlabelled(mark) ? "! " : isRejected(mark) ? "✕ " : isFixed(mark) ? "✎ " : mark.verdict ? "✓ " : "";
  return sign + (name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}…` : name);
}

/** In the image's own pixels. */
export function maskPath(mask) {
  if (!maskPaths.has(mask)) {
    maskPaths.set(mask, Array.from(columns(decode(mask), mask.size[0]), ([x, top, length]) => `M${x} ${top}h1v${length}h-1z`).join(""));
  }
  return maskPaths.get(mask);
}

export class Figures {
  constructor({ viewport, names }) {
    Object.assign(this, { viewport, names });
  }

  pixels([x, y]) {
    const [width, height] = this.viewport.size;
    return [Math.round(x * width * 10) / 10, Math.round(y * height * 10) / 10];
  }

  path(points, closed) {
    return `M${points.map((point) => this.pixels(point)).join(" ")}${closed ? "z" : ""}`;
  }

  outline(value) {
    return this.path(outline(value), value.shape !== "line");
  }

  /** A coloured line on a dark one, which shows on any picture. */
  stroke(d, colour) {
    return [svg("path", { class: "casing", d }), svg("path", { class: "outline", d, stroke: colour, color: colour })];
  }

  dot(point, r, attributes) {
    const [cx, cy] = this.pixels(point);
    return svg("circle", { cx, cy, r, ...attributes });
  }

  shape(value, colour) {
    const mask = value.mask && svg("path", { class: "mask", d: maskPath(value.mask), color: colour, transform: `scale(${this.viewport.scale})` });
    return [mask, this.stroke(this.outline(value), colour), value.keypoints && this.#keypoints(value, colour)];
  }

  /** `text` is its name, which a narrow mark in a crowd goes without. */
  mark(mark, text, { isFocused = false, isCrowded = false } = {}) {
    const { value } = mark;
    const colour = this.names.paintOf(mark);
    const states = { focused: isFocused, rejected: isRejected(mark), evidence: mark.isEvidence, locked: mark.isLocked, proposed: mark.isProposed && !mark.verdict };
    const box = bounds(value);
    const isNamed = text && !(isCrowded && (box[2] - box[0]) * this.viewport.size[0] < widthOf(text));
    const classes = [value.shape, ...Object.keys(states).filter((name) => states[name])].join(" ");
    return svg("g", { class: classes, "data-key": mark.key }, this.shape(value, colour), isNamed && this.name(value, text, colour));
  }

  name(value, text, colour) {
    const [left, top] = this.pixels(outline(value).reduce((best, point) => (point[1] < best[1] ? point : best)));
    const x = Math.max(-1, Math.min(left - 1, this.viewport.size[0] - widthOf(text) + 1));
    return this.tag([x, top - NAME_HEIGHT - (value.box ? 1 : 8)], text, colour);
  }

  tag([x, y], text, colour) {
    const label = svg("text", { x: x + 5, y: y + 12.5 }, text);
    if (isDark(colour)) label.style.fill = "#fff";
    return [svg("rect", { x, y, width: widthOf(text), height: NAME_HEIGHT, rx: 3, fill: colour }), label];
  }

  /** `active` is the chosen handle's number. */
  handles(value, active) {
    const all = value.shape === "point" ? [] : handles(value, this.viewport.image);
    // On a tiny box the side handles would hide the object. They can still be dragged.
    const isTiny = value.box && this.pixels([value.box[2] - value.box[0], value.box[3] - value.box[1]]).some((side) => side < 36);
    const keypoint = value.keypoints?.[active - FIRST_KEYPOINT];
    const isShown = (index) => !(value.box && index >= (isTiny ? 4 : FIRST_KEYPOINT));
    return [
      isPath(value) && edges(value).map((edge) => this.dot(midpoint(...edge), 3, { class: "handle between" })),
      value.shape === "rotated" && this.stroke(this.path([all[4], all[KNOB]]), "#fff"),
      all.map((point, index) => point && (index === active ? this.dot(point, 5, { class: "handle active" }) : isShown(index) && this.dot(point, isTiny ? 3 : 4.5, { class: "handle" }))),
      keypoint?.at && this.tag(this.pixels(keypoint.at).map((side) => side + 8), `${keypoint.name}: ${keypoint.state}`, "#ffd23f"),
    ];
  }

  #keypoints({ keypoints, label }, colour) {
    const d = bones(keypoints, this.names.about(label).skeleton).map((bone) => this.path(bone)).join("");
    return [
      d && [svg("path", { class: "bone under", d }), svg("path", { class: "bone", d, stroke: colour })],
      keypoints.map(({ at, state }) => at && this.dot(at, 4, { class: `keypoint ${state}`, color: colour })),
    ];
  }
}
