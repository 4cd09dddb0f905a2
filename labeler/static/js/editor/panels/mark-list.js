// The list of marks, by label and with crops, and its filter. Only the entries near the view are in the page.

import { button, fill, html, swatch } from "../../dom.js";
import { remembered } from "../store.js";
import { isFixed, isRejected, isUndecided, isUnlabelled, nameOf, same, verdict } from "../work.js";
import { Crops } from "./crops.js";
import { HEADING, ListLayout, ROW, TILE } from "./list-layout.js";

const BEYOND = 300; // pixels above and below the view
const PADDING = 10;

export class MarkList {
  #entries = new Map(); // a mark or a heading's name, to {node, made}: its element, and what that was made from
  #view = { top: 0, width: 360, height: 500 };
  #isScrolling = false; // to `#view.top`, in the next frame
  #options = {};
  #layout = remembered((marks, columns) => new ListLayout(marks, columns));
  #drawOnce = remembered((...state) => this.#draw(...state));
  #offerOnce = remembered(() => this.#offer());
  #revealOnce = remembered(() => this.#reveal());
  #restart = remembered(() => this.#view.top && this.#scrollTo(0));

  constructor(editor) {
    const { store, edits, names, parts, config, signal } = editor;
    Object.assign(this, { store, edits, names, list: parts.list, scroller: parts.list.parentNode, none: parts.none, filter: parts.filter });
    this.crops = new Crops(editor);
    this.reasons = new Map(config.reasons);
    this.filter.addEventListener("submit", (event) => event.preventDefault(), { signal });
    this.filter.addEventListener("input", () => {
      store.set({ filter: Object.fromEntries(new FormData(this.filter)), revealed: false });
      if (!store.visible.includes(store.focused)) edits.focusOn(store.visible[0]);
    }, { signal });
    // Measured only here, since asking during an update would have the browser lay the page out twice.
    const measure = () => {
      const { scrollTop: top, clientWidth: width, clientHeight: height } = this.scroller;
      const hasShrunk = height < this.#view.height;
      if (width) this.#view = { top: this.#isScrolling ? this.#view.top : top, width, height };
      if (store.item && hasShrunk) this.#reveal();
      if (store.item) this.update();
    };
    this.scroller.addEventListener("scroll", measure, { signal });
    const observer = new ResizeObserver(measure);
    observer.observe(this.scroller);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  update() {
    const { store } = this;
    this.#restart(store.item);
    this.#offerOnce(store.work.marks, store.filter);
    this.#revealOnce(store.focus, store.focused?.value.label, store.item);
    this.#drawOnce(this.#laidOut, this.#view, store.focus, store.selected, store.findings, store.objects);
  }

  get #laidOut() {
    return this.#layout(this.store.visible, Math.max(1, Math.floor((this.#view.width - PADDING) / TILE.width)));
  }

  #reveal() {
    const entry = this.store.focused && this.#laidOut.entryOf(this.store.focused);
    if (!entry) return;
    const { top, height } = this.#view;
    const wanted = Math.min(entry.top - (entry.isTile ? HEADING : 0), Math.max(top, entry.top + (entry.isTile ? TILE.height : ROW) - height));
    if (wanted !== top) this.#scrollTo(wanted);
  }

  #scrollTo(top) {
    this.#view = { ...this.#view, top };
    this.#isScrolling = true;
    requestAnimationFrame(() => {
      this.scroller.scrollTop = this.#view.top;
      this.#isScrolling = false;
    });
  }

  #draw(layout, { top, height }) {
    const { store, list } = this;
    const active = list.contains(document.activeElement) && document.activeElement.dataset.id;
    const selected = new Set(store.selected);
    const entries = new Map();
    for (const entry of layout.between(top - BEYOND, top + height + BEYOND)) {
      const { mark, marks } = entry;
      const id = mark ?? nameOf(marks[0]);
      const found = store.findings.filter((finding) => finding.mark === mark?.key);
      const made = mark ? [entry.isTile, found, store.detailsOf(mark)?.id] : [marks.length, marks.filter(isUndecided).length];
      const known = this.#entries.get(id);
      const node = known && same(known.made, made) ? known.node : mark ? this.#mark(mark, entry.isTile, found) : this.#heading(marks[0], ...made);
      Object.assign(node.style, { top: `${entry.top}px`, left: entry.isTile ? `${PADDING + entry.left}px` : "", height: marks ? `${entry.bottom - entry.top}px` : "" });
      const isCurrent = mark && (mark === store.focused || selected.has(mark)) ? "true" : null;
      if (node.ariaCurrent !== isCurrent) node.ariaCurrent = isCurrent;
      entries.set(id, { node, made });
    }
    for (const [id, { node }] of this.#entries) if (entries.get(id)?.node !== node) node.remove();
    let following = null;
    for (const { node } of [...entries.values()].reverse()) {
      if (!node.parentNode || node.nextSibling !== following) list.insertBefore(node, following);
      following = node;
    }
    if (active && !list.contains(document.activeElement)) list.querySelector(`[data-id="${CSS.escape(active)}"]`)?.focus();
    this.#entries = entries;
    list.style.height = `${layout.height}px`;

    const hidden = store.work.marks.length - store.visible.length;
    this.none.hidden = store.work.marks.length > 0 && !hidden;
    const empty = store.item.question ? "No witnesses yet." : "No marks. Press B and drag to draw boxes, or Enter if there is nothing to mark.";
    if (!this.none.hidden) this.none.textContent = hidden ? `${hidden} more hidden by the filter.` : empty;
  }

  #offer() {
    const { filter, work } = this.store;
    const found = { label: new Set([filter.label]), tag: new Set([filter.tag]) };
    let last = {};
    for (const { value } of work.marks) {
      if (value.label !== last.label) found.label.add(value.label);
      if (value.tag !== last.tag) found.tag.add(value.tag);
      last = value;
    }
    for (const [name, all] of [["label", "All labels"], ["tag", "All tags"]]) {
      const values = [...found[name]].filter(Boolean).sort();
      if (same(values, this.#options[name])) continue;
      this.#options[name] = values;
      const options = values.map((value) => html("option", { value, selected: value === filter[name] }, value));
      fill(this.filter.elements[name], html("option", { value: "" }, all), options);
    }
  }

  #heading(first, count, left) {
    const { store } = this;
    const name = nameOf(first);
    const all = () => store.choose(store.visible.filter((mark) => !mark.isEvidence && nameOf(mark) === name));
    const content = [swatch(this.names.paintOf(first)), html("strong", {}, isUnlabelled(first) ? "No label" : name), html("span", { class: "hint" }, left ? `${count} · ${left} undecided` : count)];
    return html("li", { class: "group" }, button(content, all, { title: "Select them all", "data-id": `all ${name}` }));
  }

  /** What there is to say of a mark, as [kind, text], gravest first. */
  #remarks(mark, found) {
    const made = mark.isEvidence ? "Fails here" : mark.isProposed && !mark.verdict ? `Like ${mark.likeness.toFixed(2)}` : mark.isAdded ? "Added" : isFixed(mark) && "Fixed";
    return [
      isUnlabelled(mark) && ["reject", "No label"],
      mark.isLocked && ["", "Locked"],
      mark.verdict?.reason && ["reject", this.reasons.get(mark.verdict.reason)],
      found.length > 0 && ["disputed", `⚠ ${found.length}`],
      mark.advice.some((advice) => advice.decision === "reject") && ["reject", "Judge ✕"],
      made && [mark.isEvidence ? "reject" : "running", made],
      mark.isCertified && ["", "Certified"],
    ].filter(Boolean);
  }

  #mark(mark, isTile, found) {
    const { store, edits } = this;
    const name = nameOf(mark);
    const remarks = this.#remarks(mark, found);
    const score = mark.value.score?.toFixed(2);
    const decide = (decision, sign, text) => {
      const isGiven = mark.verdict?.decision === decision;
      const attributes = { class: `verdict ${decision}`, "aria-pressed": isGiven, "aria-label": `${text} ${name}`, "data-id": `${mark.key}-${decision}` };
      return button(sign, () => {
        store.choose([mark]);
        store.judge(mark.key, verdict(decision, isGiven ? mark.verdict.reason : "", mark.verdict?.comment));
      }, attributes);
    };
    const content = [
      this.crops.of(mark),
      !isTile && swatch(this.names.paintOf(mark)),
      html("span", { class: isTile ? "name unseen" : "name" }, name),
      mark.value.strap && html("span", { class: "hint id", title: "Its id in the inventory" }, `#${store.detailsOf(mark).id}`),
      remarks.slice(0, isTile ? 1 : undefined).map(([kind, text]) => html("span", { class: `badge ${kind}` }, text)),
      !(isTile && remarks.length) && html("span", { class: "score" }, score),
    ];
    const title = [name, score, ...remarks.map(([, text]) => text), ...found.map(({ message }) => message)].filter(Boolean).join(" · ");
    const pick = (event) => (event.shiftKey || event.ctrlKey || event.metaKey ? edits.toggle(mark) : edits.focusOn(mark));
    return html(
      "li",
      { class: isRejected(mark) ? "rejected" : mark.isAdded && "added", "data-form": isTile ? "tile" : "row" },
      button(content, pick, { class: "pick", title, "data-id": mark.key }),
      !mark.isEvidence && [decide("accept", "✓", "Accept"), decide("reject", "✕", "Reject")],
    );
  }
}
