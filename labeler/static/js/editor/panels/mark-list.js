// The list of marks and its filter.

import { button, fill, html, swatch } from "../../dom.js";
import { isFixed, isRejected, nameOf, same, verdict } from "../work.js";

export class MarkList {
  #rows = new Map(); // a mark, to its row
  #findings = null;
  #current = null;
  #options = {};

  constructor({ store, edits, names, parts, config, signal }) {
    Object.assign(this, { store, edits, names, list: parts.list, filter: parts.filter });
    this.reasons = new Map(config.reasons);
    this.none = html("li", { class: "hint" });
    this.filter.addEventListener("submit", (event) => event.preventDefault(), { signal });
    this.filter.addEventListener("input", () => {
      store.set({ filter: Object.fromEntries(new FormData(this.filter)), revealed: false });
      if (!store.visible.includes(store.focused)) edits.focusOn(store.visible[0]);
    }, { signal });
  }

  update() {
    const { store, list } = this;
    const { visible, work } = store;
    this.#offer("label", "All labels");
    this.#offer("tag", "All tags");
    const known = same(store.findings, this.#findings) ? this.#rows : new Map();
    const rows = new Map(visible.map((mark) => [mark, known.get(mark) ?? this.#row(mark)]));
    const active = list.contains(document.activeElement) && document.activeElement.dataset.id;
    for (const [mark, row] of this.#rows) if (rows.get(mark) !== row) row.remove();
    let following = this.none;
    if (!following.parentNode) list.append(following);
    for (const row of [...rows.values()].reverse()) {
      if (!row.parentNode) list.insertBefore(row, following);
      following = row;
    }
    if (active && !list.contains(document.activeElement)) list.querySelector(`[data-id="${active}"]`)?.focus();
    this.#rows = rows;
    this.#findings = store.findings;

    const hidden = work.marks.length - visible.length;
    this.none.hidden = work.marks.length > 0 && !hidden;
    const empty = store.item.question ? "No witnesses yet." : "No marks. Press B to draw a box, or Enter if there is nothing to mark.";
    this.none.textContent = hidden ? `${hidden} more hidden by the filter.` : empty;
    const current = rows.get(store.focused) ?? null;
    if (current === this.#current) return;
    this.#current?.removeAttribute("aria-current");
    this.#current = current;
    current?.setAttribute("aria-current", "true");
    requestAnimationFrame(() => current?.scrollIntoView({ block: "nearest" }));
  }

  #offer(name, all) {
    const chosen = this.store.filter[name];
    const values = [...new Set([chosen, ...this.store.work.marks.map((mark) => mark.value[name])])].filter(Boolean).sort();
    if (same(values, this.#options[name])) return;
    this.#options[name] = values;
    const options = values.map((value) => html("option", { value, selected: value === chosen }, value));
    fill(this.filter.elements[name], html("option", { value: "" }, all), options);
  }

  #row(mark) {
    const { store } = this;
    const name = nameOf(mark);
    const found = store.findings.filter((finding) => finding.mark === mark.key);
    const badge = (kind, text) => html("span", { class: `badge ${kind}` }, text);
    const decide = (decision, sign, text) => {
      const isGiven = mark.verdict?.decision === decision;
      const attributes = { class: `verdict ${decision}`, "aria-pressed": isGiven, "aria-label": `${text} ${name}`, "data-id": `${mark.key}-${decision}` };
      return button(sign, () => {
        store.set({ focus: mark.key, handle: null });
        store.judge(mark.key, verdict(decision, isGiven ? mark.verdict.reason : "", mark.verdict?.comment));
      }, attributes);
    };
    const content = [
      swatch(this.names.paintOf(mark)),
      html("span", { class: "name" }, name),
      mark.value.strap && html("span", { class: "hint", title: "Its id in the inventory" }, `#${store.detailsOf(mark).id}`),
      mark.isEvidence ? badge("reject", "Fails here") : mark.isAdded ? badge("running", "Added") : isFixed(mark) && badge("running", "Fixed"),
      mark.isCertified && badge("", "Certified"),
      mark.verdict?.reason && badge("reject", this.reasons.get(mark.verdict.reason)),
      mark.advice.some((advice) => advice.decision === "reject") && badge("reject", "Judge ✕"),
      found.length > 0 && html("span", { class: "badge disputed", title: found.map(({ message }) => message).join("\n") }, `⚠ ${found.length}`),
      html("span", { class: "score" }, mark.value.score?.toFixed(2)),
    ];
    return html(
      "li",
      { class: isRejected(mark) && "rejected" },
      button(content, () => this.edits.focusOn(mark), { class: "pick", "data-id": mark.key }),
      !mark.isEvidence && [decide("accept", "✓", "Accept"), decide("reject", "✕", "Reject")],
    );
  }
}
