// Controls for any part of an inventory, built from its JSON Schema, so that no field can be missing.

import { button, html } from "../../dom.js";
import { field, select } from "./form.js";

const REFERENCES = ["occluded_by_id", "object_id", "object_ids", "from_object_id", "to_object_id"];
const PROSE = ["image_summary", "scene_context", "brief_description", "description", "text", "note", "reason", "confidence_note", "context_note"];
const sentence = (text) => text[0].toUpperCase() + text.slice(1).toLowerCase().replaceAll("_", " ");

/** Where the findings on a field go. */
export const slotFor = (path) => html("span", { class: "finding-slot", "data-field": path.join(".") });

export function withValueAt(value, [step, ...rest], held) {
  if (step === undefined) return held;
  const inner = withValueAt(value[step], rest, held);
  return Array.isArray(value) ? value.with(step, inner) : { ...value, [step]: inner };
}

/**
 * `host` gives: `definitions`; `layouts`, by a definition's name; `objects()`, as [id, name] pairs; `get(path)`;
 * `set(path, value)`, after which the form is rebuilt; and `type(path, read)`, a listener for an input that shows its own change.
 */
export class SchemaForm {
  constructor(host) {
    this.host = host;
  }

  properties(schema, value, path = []) {
    const control = (name) => this.#control(this.#resolve(schema.properties[name]), value[name], [...path, name]);
    return (this.host.layouts[schema.kind ?? schema.title] ?? Object.keys(schema.properties)).map((names) => {
      if (!Array.isArray(names)) return control(names);
      const cells = names.map(control);
      return [html("div", { class: "pair top-aligned" }, cells.map(([cell]) => cell)), cells.map(([, slot]) => slot)];
    });
  }

  #resolve({ anyOf, ...own }) {
    const { $ref, ...rest } = { ...anyOf?.find((option) => option.type !== "null"), ...own };
    const { title: kind, description, ...target } = $ref ? this.host.definitions[$ref.split("/").at(-1)] : {};
    return { ...target, ...rest, kind, nullable: Boolean(anyOf) };
  }

  #blank(source, name, index = 0) {
    const schema = this.#resolve(source);
    if (schema.nullable) return null;
    if (schema.enum) return schema.enum[0];
    if (schema.type === "object") return this.#blankObject(schema);
    if (schema.type === "array") return Array.from({ length: schema.minItems ?? 0 }, (_, place) => this.#blank(schema.items, name, place));
    if (REFERENCES.includes(name)) return this.host.objects()[index]?.[0] ?? 1;
    return { string: "", boolean: name === "is_typical_context", number: 1, integer: 1 }[schema.type];
  }

  #blankObject(schema) {
    return Object.fromEntries(Object.entries(schema.properties).map(([name, inner]) => [name, this.#blank(inner, name)]));
  }

  /** The control, and the slot for its findings if that is not inside it. */
  #control(schema, value, path) {
    const [name, id] = [path.at(-1), path.join(".")];
    const title = name === "anchor_point" ? "Anchor: x and y, or drag the cross" : sentence(schema.title ?? name);
    const noun = title.toLowerCase();
    const labelled = (input) => [html("div", { class: "field", title: schema.description }, field(title, input)), slotFor(path)];
    const group = (action, ...content) => [html("fieldset", { title: schema.description }, html("legend", {}, title), action, slotFor(path), content)];
    const corner = (text, label, edit) =>
      button(text, () => this.host.set(path, edit(this.host.get(path))), { class: "quiet corner", "aria-label": label, "data-id": id });

    if (schema.type === "object") {
      if (value === null) return group(corner("Add", `Add ${noun}`, () => this.#blankObject(schema)));
      if (["Location", "Direction"].includes(schema.kind)) return this.properties(schema, value, path); // these need no heading
      return group(schema.nullable && corner("Remove", `Remove ${noun}`, () => null), this.properties(schema, value, path));
    }
    if (schema.type === "boolean") {
      const onchange = ({ target }) => this.host.set(path, target.checked);
      return [html("label", { class: "check" }, html("input", { type: "checkbox", checked: value, onchange, "data-id": id }), title), slotFor(path)];
    }
    if (schema.type !== "array") return labelled(this.#input(schema, value, path, name));
    const items = this.#resolve(schema.items);
    // A list of words is one line with commas, unless a word has a comma of its own.
    if (items.type === "string" && !value.some((text) => /[,\n]/.test(text))) {
      const oninput = this.host.type(path, (input) => input.value.split(",").map((text) => text.trim()).filter(Boolean));
      return labelled(html("input", { value: value.join(", "), placeholder: "One, another", oninput, "data-id": id }));
    }
    const cell = (held, index) => this.#input(items, held, [...path, index], name, `${title} ${index + 1}`);
    if (schema.maxItems) return labelled(html("span", { class: "pair" }, value.map(cell)));
    const entries = value.map((held, index) => {
      const take = () => this.host.set(path, this.host.get(path).toSpliced(index, 1));
      const remove = value.length > (schema.minItems ?? 0) && button("✕", take, { class: "quiet remove", title: "Remove", "aria-label": `Remove ${noun} ${index + 1}` });
      if (items.type !== "object") return html("div", { class: "pair" }, cell(held, index), remove);
      return html("div", { class: "entry stack" }, remove, this.properties(items, held, [...path, index]));
    });
    return group(corner("Add", `Add to ${noun}`, (now) => [...now, this.#blank(schema.items, name, now.length)]), entries);
  }

  #input(schema, value, path, name, label) {
    const common = { "data-id": path.join("."), "aria-label": label };
    if (schema.enum) {
      return select(schema.enum.map((option) => [option, sentence(option)]), value, { ...common, onchange: ({ target }) => this.host.set(path, target.value) });
    }
    if (REFERENCES.includes(name)) {
      const options = this.host.objects();
      if (value !== null && !options.some(([id]) => id === value)) options.push([value, `${value}: no such object`]);
      const onchange = ({ target }) => this.host.set(path, target.value === "" ? null : Number(target.value));
      return select(schema.nullable ? [["", "None"], ...options] : options, value ?? "", { ...common, onchange });
    }
    const isText = schema.type === "string";
    const oninput = this.host.type(path, ({ value: text }) => (text === "" && schema.nullable ? null : isText ? text : Number(text)));
    // An <input> would drop the line ends from a text that has some.
    if (isText && (PROSE.includes(name) || value?.includes("\n"))) return html("textarea", { ...common, rows: 1, oninput }, value);
    const number = { type: "number", min: schema.minimum, max: schema.maximum, step: schema.type === "integer" ? 1 : "any", required: !schema.nullable };
    return html("input", { ...common, ...(!isText && number), value, oninput });
  }
}
