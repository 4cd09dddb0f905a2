// Draws the stage, and of many marks only those near the view. Marks at rest lie in one layer and are redrawn only when
// they change. The focused mark, its handles and whatever is being drawn lie in another.

import { fill, svg } from "../dom.js";
import { Figures, caption } from "./figures.js";
import { bounds } from "./shapes.js";
import { centreOf, holds, midpoint, padded, touches } from "./shapes/plane.js";
import { remembered } from "./store.js";
import { WITNESS, isMissing, isRejected, newMark, witnessesOf } from "./work.js";

const SETTLE_MS = 120;
const SPOTLIGHT_MS = 900;
const FEW = 8; // past this many marks, names are left off while the reviewer looks for objects, which they would hide
const CROWD = 80; // past this many, only marks wide enough to carry a name show one
export const THRONG = 600; // past this many near the view, marks at rest are painted on a canvas
const NEAR = 0.25; // of the view, on each side
const WHOLE = [0, 0, 1, 1];

const isIn = (value, region) => value.mask || value.keypoints?.length || touches(bounds(value) ?? WHOLE, region); // those two may pass their bounds

export class Renderer {
  crowd = null; // until it is loaded
  #nodes = new Map(); // a mark, to its element as `#drawn`
  #drawn = {};
  #settling = 0;
  #spot = { count: 0, fading: null };
  #region = WHOLE; // in which marks are drawn
  #near = remembered((marks, region) => (region === WHOLE ? marks : marks.filter(({ value }) => isIn(value, region))));

  #advice = remembered((item) => {
    const evidence = item.image.advice.flatMap(({ judge, evidence: all }) => all.map((fields) => newMark({ ...fields, label: `${judge}: ${fields.label ?? "here"}` }, true)));
    return evidence.filter((mark) => bounds(mark.value));
  });

  #selection = remembered((marks) => {
    const d = marks.filter(({ value }) => bounds(value)).map(({ value }) => this.figures.outline(value)).join("");
    return d && svg("g", { class: "selected" }, this.figures.stroke(d, "#fff"));
  });

  #predictions = remembered((predictions, region) => {
    const marks = (predictions?.marks ?? []).filter((value) => isIn(value, region));
    const text = ({ label, score }) => [label, score?.toFixed(2)].filter(Boolean).join(" ");
    const named = (value) => svg("text", { x: this.figures.pixels(bounds(value))[0] + 3, y: this.figures.pixels(bounds(value).slice(2))[1] - 4 }, text(value));
    fill(this.under, marks.map((value) => svg("g", { class: `${value.shape} predicted` }, this.figures.shape(value, "#fff"), marks.length <= CROWD && named(value))));
  });

  constructor(editor) {
    const { store, viewport, names, pen, toolbox, parts } = editor;
    Object.assign(this, { store, viewport, names, pen, toolbox, figures: new Figures(editor) });
    [this.layer, this.under] = parts.layer.querySelectorAll("g");
    this.overlay = parts.overlay.querySelector("g");
    this.spotlight = parts.spotlight;
  }

  draw(isSettled = false) {
    const { store, viewport, figures } = this;
    const { visible, focused } = store;
    // Laying out hundreds of marks at each turn of the wheel would stutter, so they stretch until it rests.
    const isZooming = !isSettled && visible.length > CROWD && this.#drawn.item === store.item && this.#drawn.scale !== viewport.scale;
    if (!isZooming) this.#followView();
    const near = this.#near(visible, this.#region);
    const isThrong = this.crowd && near.length > THRONG;
    const shift = `translate(${viewport.x} ${viewport.y})`;
    const place = (group, transform) => group.getAttribute("transform") === transform || group.setAttribute("transform", transform);
    for (const group of [this.layer, this.under]) place(group, `${shift} scale(${isZooming ? viewport.scale / this.#drawn.scale : 1})`);
    place(this.overlay, shift);
    const isSearching = (store.looking || store.tool !== "select") && visible.length > FEW;
    for (const [name, isOn] of Object.entries({ "overlays-hidden": store.hidden, looking: store.looking, nameless: isSearching })) viewport.stage.classList.toggle(name, isOn);

    clearTimeout(this.#settling);
    if (isZooming) this.#settling = setTimeout(() => store.item && this.draw(true), SETTLE_MS);
    else this.#drawResting(isThrong ? [] : near.filter((mark) => mark !== focused && bounds(mark.value)));
    this.crowd?.draw(isThrong ? visible : null);
    const active = focused && bounds(focused.value) && focused;
    this.#drawSpotlight(active);
    fill(
      this.overlay,
      this.#interactions(),
      store.selected.length > 0 && this.#selection(store.selected, viewport.scale),
      active && [figures.mark(active, this.#caption(active), { isFocused: true }), this.#handles(active)],
      this.#sketch(),
    );
  }

  /** The region moves only when the view leaves it or the zoom changes, so that a small pan redraws nothing. */
  #followView() {
    const { store, viewport } = this;
    const view = padded(viewport.view, [0, 0]);
    const isMany = store.visible.length + (store.predictions?.marks.length ?? 0) > CROWD;
    if (isMany && this.#drawn.item === store.item && this.#drawn.scale === viewport.scale && holds(this.#region, view)) return;
    const region = padded(view, [0, 1].map((axis) => (viewport.room[axis] / viewport.size[axis]) * NEAR));
    this.#region = isMany && !holds(region, WHOLE) ? region : WHOLE;
  }

  #drawResting(own) {
    const { item, work, predictions } = this.store;
    const marks = [...this.#advice(item).filter(({ value }) => !work.isAdopted || isMissing(value)), ...own];
    const isCrowded = marks.length > CROWD;
    const numbered = item.question?.witness.form === "sequence" && work; // one mark renumbers others
    const drawn = { item, scale: this.viewport.scale, isCrowded, numbered };
    const known = Object.keys(drawn).every((name) => drawn[name] === this.#drawn[name]) ? this.#nodes : new Map();
    const nodes = new Map(marks.map((mark) => [mark, known.get(mark) ?? this.figures.mark(mark, this.#caption(mark), { isCrowded })]));
    for (const [mark, node] of this.#nodes) if (nodes.get(mark) !== node) node.remove();
    for (const node of nodes.values()) if (!node.parentNode) this.layer.append(node);
    this.#predictions(predictions, this.#region, predictions && this.viewport.scale);
    this.#nodes = nodes;
    this.#drawn = drawn;
  }

  /** Plain witnesses all have one name, which would only hide their neighbours. In a sequence they are numbered. */
  #caption(mark) {
    const { item, work } = this.store;
    if (!item.question || mark.value.label !== WITNESS) return caption(mark);
    return item.question.witness.form === "sequence" ? String(witnessesOf(work).indexOf(mark) + 1 || "✕") : "";
  }

  /** When the focus moves to an undecided mark, the rest dims so that it is found at a glance. It clears again, or it would hide what was missed. */
  #drawSpotlight(mark) {
    const { store, viewport, spotlight } = this;
    const isAboutPicture = store.item.question || ["scene", "image"].includes(store.tab);
    const isWanted = mark && store.spotlight && !mark.verdict && !mark.isEvidence && store.tool === "select" && !isAboutPicture;
    if (store.spotlight !== this.#spot.count || !isWanted) {
      this.#spot.fading?.cancel();
      const fading = isWanted && store.spotlight !== this.#spot.count ? spotlight.animate({ opacity: [1, 1, 0] }, SPOTLIGHT_MS) : null;
      this.#spot = { count: store.spotlight, fading };
    }
    if (this.#spot.fading?.playState !== "running") return;
    const [x0, y0, x1, y1] = bounds(mark.value);
    const [left, top, right, bottom] = [...viewport.toScreen([x0, y0]), ...viewport.toScreen([x1, y1])];
    const pad = mark.value.box ? 0 : 16;
    const [width, height] = viewport.room;
    spotlight.firstElementChild.setAttribute("d", `M0 0H${width}V${height}H0zM${left - pad} ${top - pad}H${right + pad}V${bottom + pad}H${left - pad}z`);
  }

  #handles(mark) {
    const { store, figures } = this;
    const { anchor } = store;
    const canDrag = !mark.isLocked && (store.tool === "select" || (this.toolbox.tool.adjusts && mark.key !== store.justDrawn) || store.handle !== null);
    return [canDrag && figures.handles(mark.value, store.handle), anchor && svg("path", { class: "anchor", d: `M${figures.pixels(anchor)}m-7 0h14m-7-7v14` })];
  }

  #interactions() {
    const { store, figures } = this;
    if (!store.work.scene?.interactions.length) return null;
    const objects = store.visible.filter((mark) => !isRejected(mark) && store.detailsOf(mark));
    const places = new Map(objects.map((mark) => [store.detailsOf(mark).id, centreOf(bounds(mark.value))]));
    const written = [];
    return store.work.scene.interactions.map(({ kind, object_ids: ids, direction }) => {
      const isDirected = direction.is_directional && direction.from_object_id !== null && direction.to_object_id !== null;
      const points = (isDirected ? [direction.from_object_id, direction.to_object_id] : ids).map((id) => places.get(id)).filter(Boolean);
      if (points.length < 2) return null;
      let [x, y] = figures.pixels(midpoint(points[0], points[1]));
      // A name goes below any that it would be printed over.
      while (written.some((other) => Math.abs(other.y - y) < 15 && Math.abs(other.x - x) < 4 * (other.kind.length + kind.length))) y += 15;
      written.push({ x, y, kind });
      return svg("g", { class: isDirected ? "link directed" : "link" }, figures.stroke(figures.path(points)), svg("text", { x, y: y - 6 }, kind));
    });
  }

  #sketch() {
    const { figures, pen } = this;
    const { sketch, pointer, tool, brush } = this.store;
    const label = pen.isLabelling && pen.label;
    const colour = (label && !sketch?.isBand && this.names.labels.get(label)) || "#fff";
    const value = sketch?.clicks ? this.toolbox.tool.preview([...sketch.clicks, ...(pointer ? [pointer] : [])]) : sketch;
    const drawn = value && svg("g", { class: sketch.isBand ? "selected" : "sketch" }, figures.shape(value, colour));
    const clicks = !value?.keypoints && sketch?.clicks?.map((point, index) => point && figures.dot(point, index ? 3 : 4.5, { class: "handle" }));
    if (tool === "select" || !pointer) return [drawn, clicks];
    const [[x, y], [width, height]] = [figures.pixels(pointer), this.viewport.size];
    if (tool === "brush" || tool === "eraser") return [drawn, figures.dot(pointer, brush, { class: "brush" })];
    const d = `M0 ${y}H${width}M${x} 0V${height}`;
    const text = this.toolbox.tool.caption ?? (!sketch && label);
    return [svg("path", { class: "guide under", d }), svg("path", { class: "guide", d }), drawn, clicks, text && svg("g", { class: "pen" }, figures.tag([x - 0.5, y - 40], text, colour))];
  }
}
