// Controls for the attributes that the label schema gives a label. Their values are extra fields of the mark.

import { html } from "../../dom.js";
import { same } from "../work.js";
import { select } from "./form.js";

/** The attributes that all the chosen marks have, each with its value if they agree on one. */
export function sharedAttributes({ store, names }) {
  const marks = store.chosen;
  if (!marks.length || marks.some((mark) => mark.isEvidence || mark.value.shape === "note")) return [];
  const lists = [...new Set(marks.map(({ value }) => value.label))].map((label) => names.about(label).attributes);
  return lists[0].filter((one) => lists.every((list) => list.some((other) => same(one, other)))).map((attribute) => {
    const [held, ...others] = new Set(marks.map(({ value }) => value.extra[attribute.name]));
    return { ...attribute, held: others.length ? undefined : (held ?? undefined) };
  });
}

/** What an attribute's key does: it switches a yes or no, goes to the next choice, or goes to the field. */
export function stepAttribute(editor, place) {
  const { store, edits, parts } = editor;
  const attribute = sharedAttributes(editor)[place];
  if (!attribute) return;
  const { name, type, options, held } = attribute;
  if (type === "boolean") edits.setExtra(name, !held);
  else if (type === "choice") edits.setExtra(name, options[(options.indexOf(held) + 1) % options.length]);
  store.set({ chosenTab: "marks" });
  queueMicrotask(() => parts.details.querySelector(`input:not([type=checkbox])[data-id="attribute ${place}"]`)?.select());
}

export function attributeControl(form, edits, { name, title = name, type, options, required, min, max, held }, place) {
  const common = { "data-id": `attribute ${place}`, "aria-label": title };
  let control;
  if (type === "boolean") {
    control = html("input", { ...common, type: "checkbox", checked: held === true || held === 1, onchange: ({ target }) => edits.setExtra(name, target.checked) });
    control.indeterminate = held === undefined;
  } else if (type === "choice") {
    const stray = held !== undefined && !options.includes(held) ? [[held, `${held} (not in the list)`]] : [];
    const onchange = ({ target }) => edits.setExtra(name, target.value || undefined);
    control = select([["", "Not set"], ...options.map((option) => [option, option]), ...stray], held ?? "", { ...common, onchange });
  } else {
    const oninput = form.typed(({ value }) => edits.setExtra(name, value === "" ? undefined : type === "number" ? Number(value) : value, `extra ${name}`));
    control = html("input", { ...common, ...(type === "number" && { type, min, max, step: "any" }), value: held, oninput });
  }
  const isLacking = required && (held ?? "") === "";
  return html("label", { class: "attribute" },
    html("span", { class: isLacking && "errorlist" }, title, isLacking && " (needed)"),
    control,
    place < 9 && html("kbd", {}, `⇧${place + 1}`),
  );
}
