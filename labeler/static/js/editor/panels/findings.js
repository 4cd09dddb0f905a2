// Rule findings: the button that goes from one to the next, and each one's message and remedy beside its field.

import { button, fill, html, plural } from "../../dom.js";
import { bounds } from "../shapes.js";
import { centreOf } from "../shapes/plane.js";
import { same } from "../work.js";

const snakeCase = (text) => text.replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2").toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean).join("_");
const tidied = (parts) => [...new Set(parts.map(snakeCase).filter(Boolean))];
const clear = (text) => (path, { get }) => [text, [path, Array.isArray(get(path)) ? [] : null]];
// A list of objects, or one end of a direction, cannot be left empty.
const unlink = (path, host) => path[0] !== "interactions" && clear("Clear it")(path, host);

/** For the rules that one change satisfies: (the field's path, the form's host, the mark) to [text, ...[path, value]]. */
const REMEDIES = {
  "duplicate-id"(path, { objects }) {
    const id = Math.max(0, ...objects().map(([taken]) => taken)) + 1;
    return [`Make it ${id}`, [path, id]];
  },
  "unknown-reference": unlink,
  "self-reference": unlink,
  "box-order": (_, { get }) => ["Put them in order", [["location"], { anchor_point: get(["location", "anchor_point"]) }]],
  "anchor-outside-box"(path, _, { value }) {
    return ["Centre it", [path, centreOf(bounds(value)).map((side) => Number(side.toFixed(5)))]];
  },
  "salient-without-detail"(_, { get }) {
    const hierarchy = get(["hierarchy"]) ?? { basic_confidence: 1, finer_levels: [], confidence_note: null };
    return ["Add one", [["hierarchy"], { ...hierarchy, coarser_levels: [{ label: "", confidence: 1 }] }]];
  },
  "minor-with-detail": clear("Empty it"),
  "group-of-one": clear("Ungroup it"),
  "covers-unknown-part": (path, { get }) => ["Add it to the parts", [["intrinsic_parts"], [...new Set([...get(["intrinsic_parts"]), ...get(path)])]]],
  "part-not-snake-case": (path, { get }) => [
    "Respell it",
    [path, tidied(get(path))],
    [["associated_items"], get(["associated_items"]).map((item) => ({ ...item, covers: tidied(item.covers) }))],
  ],
  "undirected-with-ids": (path) => ["Clear both", [path.slice(0, -1), { from_object_id: null, to_object_id: null, is_directional: false }]],
};

export class Findings {
  #item = null;
  #visited = { finding: null, place: 0 };
  #wanted = null; // the field to bring into view once its panel is drawn
  #shown = new WeakMap(); // a slot, to the findings in it

  constructor({ store, edits, parts }) {
    Object.assign(this, { store, edits, parts });
  }

  /** Goes to the next finding. If the last one visited has been put right, the next has taken its place. */
  next() {
    const { store } = this;
    const { findings } = store;
    const at = findings.findIndex((finding) => same(finding, this.#visited.finding));
    const place = (at < 0 ? this.#visited.place : at + 1) % findings.length;
    const finding = findings[place];
    if (!finding) return;
    this.#visited = { finding, place };
    this.#wanted = finding.field;
    store.set({ chosenTab: finding.mark ? "object" : "scene" });
    if (finding.mark) this.edits.focusOn(store.markWith(finding.mark));
  }

  update() {
    const { item, findings } = this.store;
    if (item !== this.#item) this.#visited = { finding: null, place: 0 };
    this.#item = item;
    this.parts.findings.parentNode.hidden = !findings.length;
    this.parts.findings.textContent = `⚠ ${plural(findings.length, "rule finding")}`;
  }

  /** Updates a form and fills its slots. It is about the mark, or with none about the scene. */
  draw(host, mark) {
    const { root } = host.form;
    // If a remedy lost the focus to a redraw, the Enter that was meant for it would submit the image.
    const held = document.activeElement.closest("[data-field]")?.dataset.field;
    host.form.update();
    const own = this.store.findings.filter((finding) => finding.mark === (mark?.key ?? null));
    for (const slot of root.querySelectorAll("[data-field]")) {
      const here = own.filter((finding) => finding.field === slot.dataset.field);
      const control = root.querySelector(`:is(input, select, textarea)[data-id="${slot.dataset.field}"]`);
      // Redrawing what has not changed would take a button from under a click.
      if (!same(here, this.#shown.get(slot) ?? [])) {
        this.#shown.set(slot, here);
        fill(slot, here.map((finding) => this.#describe(finding, host, control)));
        control?.classList.toggle("has-finding", here.length > 0);
      }
      if (here.length && slot.dataset.field === this.#wanted) {
        // Never the field itself, where the next Shift+F would be typed.
        (slot.querySelector("button") ?? this.parts.stage).focus({ preventScroll: true });
        slot.scrollIntoView({ block: "center" });
      } else if (!this.#wanted && slot.dataset.field === held && !slot.contains(document.activeElement)) slot.querySelector("button")?.focus();
    }
    this.#wanted = null;
  }

  #describe(finding, host, control) {
    const { store } = this;
    const path = finding.field.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const remedy = () => REMEDIES[finding.rule]?.(path, host, store.focused);
    const apply = () => {
      const run = Symbol(); // one step to undo
      for (const [place, value] of remedy().slice(1)) host.set(place, value, run);
      store.set({ findings: store.findings.filter((other) => !same(other, finding)) });
      this.parts.stage.focus();
    };
    // Until the server has checked the last edit, a finding may name an entry that is gone.
    const [text] = (host.get(path) !== undefined && remedy()) || [];
    const edit = finding.field === "basic_label" ? button("Relabel", () => this.edits.askLabel()) : control && button("Edit", () => control.focus());
    return html("span", { class: "finding", title: finding.rule }, html("span", { class: "grow" }, `⚠ ${finding.message}`), text ? button(text, apply) : edit);
  }
}
