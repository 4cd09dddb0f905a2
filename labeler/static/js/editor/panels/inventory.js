// The Object and Scene panels: the STRAP inventory, with each finding beside its field.

import { button, html } from "../../dom.js";
import { withId } from "../references.js";
import { isRejected, nameOf, withDetails } from "../work.js";
import { Findings } from "./findings.js";
import { Form } from "./form.js";
import { SchemaForm, slotFor, withValueAt } from "./schema-form.js";

// The order of each type's fields. A list is a row. The label and the box are the mark's own, and are edited as such.
const LAYOUTS = {
  Object: [
    ...["brief_description", ["salience", "count", "group_id", "id"], ["visibility", "occluded_by_id"], "bounding_description", "location"],
    ...["recognition_requires_text", "recognition_requires_context", "intrinsic_parts", "associated_items", "hierarchy", "attributes"],
    ...["text_on_object", "confusable_with", "rendition", "context_typicality"],
  ],
  Location: ["anchor_point"],
  Hierarchy: ["basic_confidence", "confidence_note", "coarser_levels", "finer_levels"],
  Level: [["label", "confidence"]],
  Rendition: [["medium", "depicts"]],
  AssociatedItem: [["item", "relation"], ["covers", "object_id"]],
  Attributes: [["colors", "materials"], ["pose_or_state", "size_cue"], ["expression", "condition"], "markings", "clothing", "other"],
  ObjectText: ["text", ["location_on_object", "legibility"]],
  Inventory: ["image_summary", "scene_context", "interactions", "global_text", "uncertain_or_ambiguous_items"],
  Interaction: ["kind", "object_ids", "direction", "note"],
  Direction: ["is_directional", ["from_object_id", "to_object_id"]],
  SceneText: ["text", ["location", "legibility"]],
};

export class InventoryPanels {
  constructor(editor) {
    const { store, edits, element, config } = editor;
    editor.findings = new Findings(editor);
    Object.assign(this, { store, edits, findings: editor.findings, schema: config.schema });
    const writeObject = (work, details, name) =>
      name === "id" ? withId(work, store.focus, details.id, (mark) => store.detailsOf(mark)) : withDetails(work, store.focus, { [name]: details[name] });
    const panel = (name) => element.querySelector(`[data-panel=${name}]`);
    const object = new Form(panel("object"), () => [store.focus, this.#details(), this.#objects()], () => this.#buildObject());
    const scene = new Form(panel("scene"), () => [store.item.lease, store.work.scene, this.#objects()], () => this.#buildScene());
    this.hosts = {
      object: this.#host(object, () => this.#details(), writeObject),
      scene: this.#host(scene, () => store.work.scene, (work, changed) => ({ ...work, scene: changed, sceneChanged: true })),
    };
  }

  update() {
    const { tab, focused, focus, item } = this.store;
    const host = this.hosts[tab];
    this.findings.update();
    this.hosts.object.form.forgetUnless(focus);
    this.hosts.scene.form.forgetUnless(item.lease);
    if (host) this.findings.draw(host, tab === "object" ? focused : null);
  }

  #details() {
    return this.store.focused && this.store.detailsOf(this.store.focused);
  }

  #taken(id) {
    const { store } = this;
    const other = store.work.marks.find((mark) => mark !== store.focused && store.detailsOf(mark)?.id === id);
    return other && `The ${nameOf(other)} has that id.`;
  }

  #title(mark) {
    return `${this.store.detailsOf(mark).id}: ${nameOf(mark)}${isRejected(mark) ? " (rejected)" : ""}`;
  }

  #objects() {
    const { store } = this;
    return store.work.marks.filter((mark) => store.detailsOf(mark)).map((mark) => [store.detailsOf(mark).id, this.#title(mark)]);
  }

  /** Added marks take on their ids once anything may refer to them, so that those stay put. */
  #settled() {
    const { store } = this;
    const isLoose = (mark) => mark.isAdded && mark.edits?.id === undefined && store.detailsOf(mark);
    const settle = (mark) => (isLoose(mark) ? { ...mark, edits: { ...mark.edits, id: store.detailsOf(mark).id } } : mark);
    return { ...store.work, marks: store.work.marks.map(settle) };
  }

  #host(form, read, write) {
    const set = (path, held, run = null) => this.store.commit(write(this.#settled(), withValueAt(read(), path, held), path[0]), run);
    return {
      form,
      definitions: this.schema.$defs,
      layouts: LAYOUTS,
      objects: () => this.#objects(),
      get: (path) => path.reduce((value, step) => value?.[step], read()),
      set,
      type: (path, value) => form.typed((input) => set(path, value(input), `${this.store.focus} ${path}`), (text) => String(path) === "id" && this.#taken(Number(text)) || ""),
    };
  }

  #buildObject() {
    const { focused } = this.store;
    const details = this.#details();
    const step = (by, sign, text) => button(sign, () => this.edits.step(by), { class: "quiet", title: text, "aria-label": text, "data-id": text });
    const title = details ? this.#title(focused) : focused ? nameOf(focused) : "No mark in focus";
    return [
      html("div", { class: "pair" }, html("h2", { class: "grow" }, title), step(-1, "←", "Previous mark (K)"), step(1, "→", "Next mark (J)")),
      details
        ? [slotFor(["basic_label"]), slotFor(["location", "bounding_box"]), new SchemaForm(this.hosts.object).properties(this.schema.$defs.Object, details)]
        : focused && html("p", { class: "hint" }, "This mark has no inventory details."),
    ];
  }

  #buildScene() {
    return new SchemaForm(this.hosts.scene).properties(this.schema, this.store.work.scene);
  }
}
