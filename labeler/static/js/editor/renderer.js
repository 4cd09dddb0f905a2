// Draws marks as SVG. Those at rest lie in one layer and are redrawn only when they change. The focused mark,
// its handles and whatever is being drawn lie in another.

import { fill, svg } from "../dom.js";
import { columns, decode } from "./runs.js";
import { bounds, edges, handles, midpoint, outline } from "./shapes.js";
import { WITNESS, isFixed, isMissing, isRejected, nameOf, newMark, witnessesOf } from "./work.js";

const NAME_HEIGHT = 17;
const MAX_NAME = 40;
const SETTLE_MS = 120;
const CROWD = 80; // past this many marks, only those wide enough to carry a name show one

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "600 11.5px Inter, system-ui, sans-serif" });
const widths = new Map();
const maskPaths = new WeakMap();

function widthOf(text) {
  if (!widths.has(text)) widths.set(text, Math.ceil(ruler.measureText(text).width) + 10);
  return widths.get(text);
}

function caption(mark) {
  const name = mark.isEvidence ? mark.value.label || "fails here" : nameOf(mark);
  const sign = mark.isEvidence ? "! " : isRejected(mark) ? "✕ " : isFixed(mark) ? "✎ " : mark.verdict ? "✓ " : "";
  return sign + (name.length > MAX_NAME ? `${name.slice(0, MAX_NAME)}…` : name);
}

function isDark(colour) {
  const [red, green, blue] = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 110;
}

export class Renderer {
  #nodes = new Map(); // a mark, to its element as `#drawn`
  #drawn = {};
  #settling = 0;
  #advice = { item: null, marks: [] };

  constructor({ store, viewport, names, parts }) {
    Object.assign(this, { store, viewport, names });
    this.layer = parts.layer.querySelector("g");
    this.overlay = parts.overlay.querySelector("g");
  }

  draw(isSettled = false) {
    const { store, viewport } = this;
    const { visible, focused } = store;
    // Laying out hundreds of marks at each turn of the wheel would stutter, so they stretch until it rests.
    const isZooming = !isSettled && visible.length > CROWD && this.#drawn.item === store.item && this.#drawn.scale !== viewport.scale;
    const shift = `translate(${viewport.x} ${viewport.y})`;
    const resting = [...this.#judgesEvidence(), ...visible.filter((mark) => mark !== focused && bounds(mark.value))];
    const stretch = isZooming ? viewport.scale / this.#drawn.scale : 1;
    const place = (group, transform) => group.getAttribute("transform") === transform || group.setAttribute("transform", transform);
    place(this.layer, `${shift} scale(${stretch})`);
    place(this.overlay, shift);
    viewport.stage.classList.toggle("overlays-hidden", store.hidden);
    clearTimeout(this.#settling);
    if (isZooming) this.#settling = setTimeout(() => store.item && this.draw(true), SETTLE_MS);
    else this.#drawResting(resting);
    const active = focused && bounds(focused.value) && [this.#spotlight(focused), this.#mark(focused, true, true), this.#handles(focused)];
    fill(this.overlay, this.#interactions(visible), active, this.#sketch());
  }

  #drawResting(marks) {
    const isCrowded = marks.length > CROWD;
    const numbered = this.store.item.question?.witness.form === "sequence" && this.store.work; // one mark renumbers others
    const drawn = { item: this.store.item, scale: this.viewport.scale, isCrowded, numbered };
    const known = Object.keys(drawn).every((name) => drawn[name] === this.#drawn[name]) ? this.#nodes : new Map();
    const nodes = new Map(marks.map((mark) => [mark, known.get(mark) ?? this.#mark(mark, false, !isCrowded)]));
    for (const [mark, node] of this.#nodes) if (nodes.get(mark) !== node) node.remove();
    for (const node of nodes.values()) if (!node.parentNode) this.layer.append(node);
    this.#nodes = nodes;
    this.#drawn = drawn;
  }

  #judgesEvidence() {
    const { item, work } = this.store;
    if (this.#advice.item !== item) {
      const evidence = item.image.advice.flatMap(({ judge, evidence }) =>
        evidence.map((fields) => newMark({ ...fields, label: `${judge}: ${fields.label ?? "here"}` }, true)),
      );
      this.#advice = { item, marks: evidence.filter((mark) => bounds(mark.value)) };
    }
    return work.isAdopted ? this.#advice.marks.filter(({ value }) => isMissing(value)) : this.#advice.marks;
  }

  #pixels([x, y]) {
    const [width, height] = this.viewport.size;
    return [Math.round(x * width * 10) / 10, Math.round(y * height * 10) / 10];
  }

  #paths(points, closed, colour) {
    const d = `M${points.map((point) => this.#pixels(point)).join(" ")}${closed ? "z" : ""}`;
    return [svg("path", { class: "casing", d }), svg("path", { class: "outline", d, stroke: colour, color: colour })];
  }

  #mark(mark, isFocused, alwaysNamed) {
    const { value } = mark;
    const colour = this.names.paintOf(mark);
    const classes = [value.shape, isFocused && "focused", isRejected(mark) && "rejected", mark.isEvidence && "evidence"];
    return svg(
      "g",
      { class: classes.filter(Boolean).join(" "), "data-key": mark.key },
      this.#mask(value.mask, colour),
      this.#paths(outline(value), value.shape !== "line", colour),
      this.#name(mark, colour, alwaysNamed),
    );
  }

  #mask(mask, colour) {
    if (!mask) return null;
    if (!maskPaths.has(mask)) {
      maskPaths.set(mask, Array.from(columns(decode(mask), mask.size[0]), ([x, top, length]) => `M${x} ${top}h1v${length}h-1z`).join(""));
    }
    return svg("path", { class: "mask", d: maskPaths.get(mask), color: colour, transform: `scale(${this.viewport.scale})` });
  }

  /** Plain witnesses all have one name, which would only hide their neighbours. In a sequence they are numbered. */
  #caption(mark) {
    const { item, work } = this.store;
    if (!item.question || mark.value.label !== WITNESS) return caption(mark);
    return item.question.witness.form === "sequence" ? String(witnessesOf(work).indexOf(mark) + 1 || "✕") : "";
  }

  #name(mark, colour, always) {
    const { value } = mark;
    const text = this.#caption(mark);
    if (!text) return null;
    const box = bounds(value);
    const highest = outline(value).reduce((best, point) => (point[1] < best[1] ? point : best));
    const [left, top] = this.#pixels(highest);
    const width = widthOf(text);
    if (!always && (box[2] - box[0]) * this.viewport.size[0] < width) return null;
    const x = Math.max(-1, Math.min(left - 1, this.viewport.size[0] - width + 1));
    const y = top - NAME_HEIGHT - (value.box ? 1 : 8);
    const label = svg("text", { x: x + 5, y: y + 12.5 }, text);
    if (isDark(colour)) label.style.fill = "#fff";
    return [svg("rect", { x, y, width, height: NAME_HEIGHT, rx: 3, fill: colour }), label];
  }

  /** Dims the rest while the mark awaits its verdict, so that it is found at a glance in a crowd. */
  #spotlight(mark) {
    if (this.store.item.question || ["scene", "image"].includes(this.store.tab)) return null; // these are about the whole picture
    if (mark.verdict || mark.isEvidence || this.store.tool !== "select") return null;
    const [x0, y0, x1, y1] = bounds(mark.value);
    const [left, top, right, bottom] = [...this.#pixels([x0, y0]), ...this.#pixels([x1, y1])];
    const pad = mark.value.box ? 0 : 16;
    const [width, height] = this.viewport.size;
    const hole = `M${Math.max(0, left - pad)} ${Math.max(0, top - pad)}H${Math.min(width, right + pad)}V${Math.min(height, bottom + pad)}H${Math.max(0, left - pad)}z`;
    return svg("path", { class: "spotlight", d: `M0 0H${width}V${height}H0z${hole}` });
  }

  #handles(mark) {
    const { value } = mark;
    const dot = (point, r, kind) => {
      const [cx, cy] = this.#pixels(point);
      return svg("circle", { class: `handle ${kind}`, cx, cy, r });
    };
    const { anchor } = this.store;
    // On a tiny box the side handles would hide the object. They can still be dragged.
    const isTiny = value.box && this.#pixels([value.box[2] - value.box[0], value.box[3] - value.box[1]]).some((side) => side < 36);
    const shown = value.shape === "point" ? [] : handles(value);
    return [
      ["line", "polygon"].includes(value.shape) && edges(value).map((edge) => dot(midpoint(...edge), 3, "between")),
      shown.map((point, index) =>
        index === this.store.handle ? dot(point, 5, "active") : !(isTiny && index > 3) && dot(point, isTiny ? 3 : 4.5, ""),
      ),
      anchor && svg("path", { class: "anchor", d: `M${this.#pixels(anchor)}m-7 0h14m-7-7v14` }),
    ];
  }

  #interactions(visible) {
    const { store } = this;
    if (!store.work.scene?.interactions.length) return null;
    const objects = visible.filter((mark) => !isRejected(mark) && store.detailsOf(mark));
    const middle = ({ value }) => midpoint(bounds(value).slice(0, 2), bounds(value).slice(2));
    const places = new Map(objects.map((mark) => [store.detailsOf(mark).id, middle(mark)]));
    return store.work.scene.interactions.map(({ kind, object_ids: ids, direction }) => {
      const isDirected = direction.is_directional && direction.from_object_id !== null && direction.to_object_id !== null;
      const points = (isDirected ? [direction.from_object_id, direction.to_object_id] : ids).map((id) => places.get(id)).filter(Boolean);
      if (points.length < 2) return null;
      const [x, y] = this.#pixels(midpoint(points[0], points[1]));
      return svg("g", { class: isDirected ? "link directed" : "link" }, this.#paths(points, false), svg("text", { x, y: y - 6 }, kind));
    });
  }

  #sketch() {
    const { sketch, pointer, tool } = this.store;
    if (tool === "select") return null;
    const [width, height] = this.viewport.size;
    const [x, y] = pointer ? this.#pixels(pointer) : [];
    if (tool === "brush" || tool === "eraser") {
      return [this.#mask(sketch?.mask, "#fff"), pointer && svg("circle", { class: "guide", cx: x, cy: y, r: this.store.brush, fill: "none" })];
    }
    const guides = pointer && svg("path", { class: "guide", d: `M0 ${y}H${width}M${x} 0V${height}` });
    if (!sketch) return guides;
    const points = sketch.box ? outline(sketch) : [...sketch.points, pointer].filter(Boolean);
    const [cx, cy] = this.#pixels(points[0]);
    return [guides, this.#paths(points, Boolean(sketch.box), "#fff"), !sketch.box && svg("circle", { class: "handle", cx, cy, r: 4.5 })];
  }
}
