// Controls for any part of an inventory, built from its JSON Schema, so that no field can be missing.

import { button, html } from "../../dom.js";
import { field, select } from "./form.js";

const REFERENCES = ["occluded_by_id", "object_id", "object_ids", "from_object_id", "to_object_id"];
const sentence = (text) => text[0].toUpperCase() + text.slice(1).toLowerCase().replaceAll("_", " ");

export function withValueAt(value, [step, ...rest], held) {
  if (step === undefined) return held;
  const inner = withValueAt(value[step], rest, held);
  return Array.isArray(value) ? value.with(step, inner) : { ...value, [step]: inner };
}

/**
 * `host` gives: `definitions`; `objects()`, as [id, name] pairs; `get(path)`; `set(path, value)`, after which the
 * form is rebuilt; and `type(path, read)`, a listener for an input that shows its own change.
 */
export class SchemaForm {
  constructor(host) {
    this.host = host;
  }

  /** A list among the `names` is a row of controls side by side. */
  properties(schema, value, path = [], names = Object.keys(schema.properties)) {
    return names.map((name) =>
      Array.isArray(name)
        ? html("div", { class: "pair top-aligned" }, this.properties(schema, value, path, name))
        : this.#control(schema.properties[name], value[name], [...path, name]),
    );
  }

  #resolve({ anyOf, ...own }) {
    const { $ref, ...rest } = { ...anyOf?.find((option) => option.type !== "null"), ...own };
    const { title, description, ...target } = $ref ? this.host.definitions[$ref.split("/").at(-1)] : {};
    return { ...target, ...rest, nullable: Boolean(anyOf) };
  }

  #blank(source, name, index = 0) {
    const schema = this.#resolve(source);
    if (schema.nullable) return null;
    if (schema.enum) return schema.enum[0];
    if (schema.type === "object") return this.#blankObject(schema);
    if (schema.type === "array") return Array.from({ length: schema.minItems ?? 0 }, (_, place) => this.#blank(schema.items, name, place));
    if (REFERENCES.includes(name)) return this.host.objects()[index]?.[0] ?? 1;
    return { string: "", boolean: false, number: 1, integer: 1 }[schema.type];
  }

  #blankObject(schema) {
    return Object.fromEntries(Object.entries(schema.properties).map(([name, inner]) => [name, this.#blank(inner, name)]));
  }

  #control(source, value, path) {
    const schema = this.#resolve(source);
    const name = path.at(-1);
    const title = sentence(schema.title ?? name);
    const findings = html("span", { class: "findings", "data-field": path.join(".") });
    const group = (...content) => html("fieldset", { title: schema.description }, html("legend", {}, title), findings, content);
    if (schema.type === "object") {
      const toggle = (text, held) => button(`${text} ${title.toLowerCase()}`, () => this.host.set(path, held), { class: "add", "data-id": path.join(".") });
      if (value === null) return group(toggle("Add", this.#blankObject(schema)));
      return group(this.properties(schema, value, path), schema.nullable && toggle("Remove", null));
    }
    if (schema.type === "boolean") {
      const onchange = ({ target }) => this.host.set(path, target.checked);
      return [html("label", { class: "check" }, html("input", { type: "checkbox", checked: value, onchange, "data-id": path.join(".") }), title), findings];
    }
    if (schema.type !== "array") return this.#field(title, schema, this.#input(schema, value, path, name), findings);
    const items = this.#resolve(schema.items);
    // A list of words is one line with commas, unless a word has a comma of its own.
    if (items.type === "string" && !value.some((text) => text.includes(","))) {
      const oninput = this.host.type(path, (input) => input.value.split(",").map((text) => text.trim()).filter(Boolean));
      return this.#field(title, schema, html("input", { value: value.join(", "), placeholder: "Separate with commas", oninput, "data-id": path.join(".") }), findings);
    }
    return group(this.#list(schema, items, value, path, title));
  }

  #field(title, schema, control, findings) {
    return html("div", { class: "field", title: schema.description }, field(title, control), findings);
  }

  #list(schema, items, value, path, title) {
    const name = path.at(-1);
    const change = (edit) => () => this.host.set(path, edit(this.host.get(path)));
    const cell = (held, index) => this.#input(items, held, [...path, index], name, `${title} ${index + 1}`);
    if (schema.maxItems) return html("div", { class: "pair" }, value.map(cell));
    const entries = value.map((held, index) => {
      const remove = value.length > (schema.minItems ?? 0) &&
        button("Remove", change((now) => now.toSpliced(index, 1)), { class: "quiet add", "aria-label": `Remove ${title.toLowerCase()} ${index + 1}` });
      if (items.type === "object") {
        const names = Object.keys(items.properties);
        return html("div", { class: "entry stack" }, this.properties(items, held, [...path, index], names.length === 2 ? [names] : names), remove);
      }
      return html("div", { class: "pair" }, cell(held, index), remove);
    });
    const add = change((now) => [...now, this.#blank(schema.items, name, now.length)]);
    return [entries, button("Add", add, { class: "add", "aria-label": `Add to ${title.toLowerCase()}`, "data-id": path.join(".") })];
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
    const read = ({ value: text }) => (text === "" && schema.nullable ? null : isText ? text : Number(text));
    const number = { type: "number", min: schema.minimum, max: schema.maximum, step: schema.type === "integer" ? 1 : "any", required: !schema.nullable };
    return html("input", { ...common, ...(!isText && number), value, oninput: this.host.type(path, read) });
  }
}
