// What the labels mean: in the Guide tab, every label that the schema describes or has examples of.

import { html, swatch } from "../../dom.js";

export const examplesOf = (label, { examples }, most) =>
  examples.length > 0 && html("div", { class: "examples" }, examples.slice(0, most).map((src) => html("img", { src, alt: `An example of ${label}`, loading: "lazy" })));

export function fillGuide({ names, element }) {
  const panel = element.querySelector("[data-panel=guide]");
  const described = [...names.schema].filter(([, { description, examples }]) => description || examples.length);
  if (described.length) panel.querySelector(":scope > .hint")?.remove();
  for (const [label, about] of described) {
    const title = html("h3", {}, swatch(names.labels.get(label)), ` ${label} `, about.parent && html("span", { class: "hint" }, `a kind of ${about.parent}`));
    panel.append(html("div", { class: "meaning" }, title, about.description && html("p", {}, about.description), examplesOf(label, about)));
  }
}
