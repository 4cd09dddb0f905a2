// Connects the table of actions to the keyboard, the buttons and the help.

import { fill, html } from "../dom.js";
import { actionsOf } from "./actions.js";

const SETTLE_MS = 300; // a second press sooner than this after moving on is a bounce, not a decision

const keyName = (action) => action.shown ?? action.keys[0];

function chord(event) {
  // With a Cyrillic or Greek layout, the key in a letter's place counts as that letter.
  const key = /^[^\0-\x7f]$/.test(event.key) && event.code.startsWith("Key") ? event.code.slice(3) : event.key;
  const isLetter = /^[a-z]$/i.test(key);
  const held = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (event.altKey && isLetter ? "Alt+" : "");
  return isLetter ? `${held}${event.shiftKey ? "Shift+" : ""}${key.toUpperCase()}` : held + key;
}

export class Controls {
  #usesMouse = false;
  #settling = 0;

  constructor(editor) {
    const { element, parts, pointer, signal } = editor;
    const groups = actionsOf(editor);
    this.editor = editor;
    this.actions = Object.assign({}, ...Object.values(groups));
    this.byKey = new Map(Object.values(this.actions).flatMap((action) => action.keys.map((key) => [key, action])));
    this.buttons = [...element.querySelectorAll("[data-action]")].map((node) => [node, this.actions[node.dataset.action]]);
    for (const [node, action] of this.buttons) {
      node.title = `${action.text} (${keyName(action)})`;
      if (!node.textContent.trim()) node.ariaLabel = action.text;
      node.addEventListener("click", (event) => this.run(action, event), { signal });
    }
    const rows = (group) => Object.values(group).map((action) => [html("dt", {}, html("kbd", {}, keyName(action))), html("dd", {}, action.text)]);
    const sections = Object.entries(groups).map(([name, group]) => html("section", {}, html("h3", {}, name), html("dl", {}, rows(group))));
    fill(parts.help.querySelector("div"), sections);

    element.addEventListener("moveon", () => this.#settle(true), { signal });
    document.addEventListener("keydown", (event) => this.#press(event), { signal });
    document.addEventListener("keyup", (event) => event.key === " " && (pointer.spaceHeld = false), { signal });
    addEventListener("blur", () => (pointer.spaceHeld = false), { signal });
    // After a click with the mouse, Enter has to mean "submit" again and not "press that button again".
    const refocus = (event) => event.detail > 0 && event.target.closest("button, summary") && !event.target.closest("dialog") && parts.stage.focus();
    element.addEventListener("click", refocus, { signal, capture: true });
    // Likewise a letter has to mean its action, and not "choose the option that starts with it".
    element.addEventListener("pointerdown", () => (this.#usesMouse = true), { signal, capture: true });
    element.addEventListener("change", ({ target }) => this.#usesMouse && target.matches("select, [type=checkbox]") && parts.stage.focus(), { signal, capture: true });
  }

  run(action, event) {
    const { store, flow, pointer } = this.editor;
    if (flow.isBusy || (!store.item && !action.always) || (pointer.isDown && !action.midDrag)) return;
    // A double click or a key that bounces must not decide the next image unseen.
    if (action.movesOn && (this.#settling || (event.type === "click" && event.detail > 1))) return;
    if (!action.movesOn) this.#settle(false);
    action.run(event);
  }

  #settle(isSettling) {
    if (!isSettling && !this.#settling) return;
    clearTimeout(this.#settling);
    this.#settling = isSettling ? setTimeout(() => this.#settle(false), SETTLE_MS) : 0;
    for (const [node, action] of this.buttons) if (action.movesOn) node.ariaDisabled = isSettling;
  }

  update() {
    for (const [node, action] of this.buttons) {
      if (action.isOn && node.ariaPressed !== String(action.isOn())) node.ariaPressed = action.isOn();
      if (action.isOff) node.disabled = Boolean(action.isOff());
    }
  }

  #press(event) {
    const { target, key } = event;
    this.#usesMouse = false;
    if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
    if (target.closest("input, select, textarea")) {
      if (key === "Escape" || (key === "Enter" && !event.shiftKey && !target.matches("select"))) {
        event.preventDefault();
        if (key === "Escape" || target.validity.valid) this.editor.parts.stage.focus();
      }
      return;
    }
    if (target.closest("button, a, summary") && (key === "Enter" || key === " ")) return;
    // A key's own character comes first, since some layouts have "/" or "?" above a digit.
    const action = this.byKey.get(chord(event)) ?? (event.shiftKey && this.byKey.get(event.code.replace("Digit", "Shift+")));
    if (!action || (action === this.actions.copy && String(getSelection()))) return;
    event.preventDefault();
    // A key held down must never accept image after image unseen.
    if (!event.repeat || action.repeats) this.run(action, event);
  }
}
