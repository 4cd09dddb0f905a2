// The Object and Scene panels: the STRAP inventory, with each finding beside its field.

import { button, fill, html } from "../../dom.js";
import { isRejected, nameOf, withFix, withMark } from "../work.js";
import { Form } from "./form.js";
import { SchemaForm, withValueAt } from "./schema-form.js";

// The label and the box are the mark's own, and are edited as such.
const OBJECT_FIELDS = [
  "brief_description",
  ["salience", "count", "group_id", "id"],
  ["visibility", "occluded_by_id"],
  ...["bounding_description", "recognition_requires_text", "recognition_requires_context", "intrinsic_parts", "hierarchy"],
  ...["attributes", "associated_items", "text_on_object", "confusable_with", "rendition", "context_typicality"],
];
const SCENE_FIELDS = ["image_summary", "scene_context", "interactions", "global_text", "uncertain_or_ambiguous_items"];
const NO_INVENTORY = "These marks are not a STRAP inventory, so they have only the fields under Marks.";

export class InventoryPanels {
  constructor({ store, element, config }) {
    Object.assign(this, { store, schema: config.schema });
    const panel = (name) => element.querySelector(`[data-panel=${name}]`);
    this.forms = {
      object: new Form(panel("object"), () => [store.focus, this.#details(), this.#objects()], () => this.#buildObject()),
      scene: new Form(panel("scene"), () => [store.item.lease, store.work.scene, this.#objects()], () => this.#buildScene()),
    };
  }

  update() {
    const { tab, focus, findings } = this.store;
    const form = this.forms[tab];
    if (!form) return;
    form.update();
    const own = findings.filter((finding) => finding.mark === (tab === "object" ? focus : null));
    for (const slot of form.root.querySelectorAll("[data-field]")) {
      const here = own.filter((finding) => finding.field === slot.dataset.field);
      if (here.length || slot.firstChild) fill(slot, here.map(({ rule, message }) => html("span", { class: "finding", title: rule }, `⚠ ${message}`)));
    }
  }

  #details() {
    return this.store.focused && this.store.detailsOf(this.store.focused);
  }

  #objects() {
    const { store } = this;
    const described = store.work.marks.filter((mark) => store.detailsOf(mark));
    return described.map((mark) => [store.detailsOf(mark).id, `${store.detailsOf(mark).id}: ${nameOf(mark)}${isRejected(mark) ? " (rejected)" : ""}`]);
  }

  /** Added marks take on their ids once anything may refer to them, so that those stay put. */
  #settled() {
    const { store } = this;
    const settle = (mark) => (mark.isAdded && !mark.edits && store.detailsOf(mark) ? { ...mark, edits: { id: store.detailsOf(mark).id } } : mark);
    return { ...store.work, marks: store.work.marks.map(settle) };
  }

  #host(form, read, write) {
    const set = (path, held, run = null) => this.store.commit(write(this.#settled(), withValueAt(read(), path, held), path[0]), run);
    return {
      definitions: this.schema.$defs,
      objects: () => this.#objects(),
      get: (path) => path.reduce((value, step) => value[step], read()),
      set,
      type: (path, value) => form.typed((input) => set(path, value(input), `${this.store.focus} ${path}`)),
    };
  }

  #buildObject() {
    const { store } = this;
    const details = this.#details();
    const hint = (text) => html("p", { class: "hint" }, text);
    if (!store.work.scene) return hint(NO_INVENTORY);
    if (!details) return hint(store.focused ? "This mark has no inventory details." : "Choose a mark to see its details.");
    const write = (work, all, name) => withMark(withFix(work, store.focus, {}), store.focus, ({ edits }) => ({ edits: { ...edits, [name]: all[name] } }));
    const host = this.#host(this.forms.object, () => this.#details(), write);
    const form = new SchemaForm(host);
    const { anchor_point, bounding_box } = details.location;
    return [
      html("h2", {}, nameOf(store.focused)),
      bounding_box && [
        html("span", { class: "findings", "data-field": "location.bounding_box" }),
        button("Put the box's corners in order", () => host.set(["location"], { anchor_point: host.get(["location", "anchor_point"]) })),
      ],
      form.properties(this.schema.$defs.Object, details, [], OBJECT_FIELDS),
      form.properties(this.schema.$defs.Location, { anchor_point }, ["location"], ["anchor_point"]),
    ];
  }

  #buildScene() {
    const { store } = this;
    if (!store.work.scene) return html("p", { class: "hint" }, NO_INVENTORY);
    const host = this.#host(this.forms.scene, () => store.work.scene, (work, scene) => ({ ...work, scene, sceneChanged: true }));
    return new SchemaForm(host).properties(this.schema, store.work.scene, [], SCENE_FIELDS);
  }
}
