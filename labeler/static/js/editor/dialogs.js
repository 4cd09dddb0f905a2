// The editor's two questions. Both answer at once and not on the dialog's "close" event, which comes a task
// later: by then a quick reviewer's next key has already acted.

import { fill, html, swatch } from "../dom.js";

function open(dialog, setUp) {
  return new Promise((resolve) => {
    const answer = (value) => {
      dialog.close();
      resolve(value);
    };
    dialog.oncancel = () => resolve(null);
    setUp(answer);
    dialog.showModal();
  });
}

/** Resolves to the text, or to null if cancelled. */
export function ask(dialog, question, value = "", required = false) {
  return open(dialog, (answer) => {
    const input = Object.assign(dialog.querySelector("input"), { value, required, pattern: required ? ".*\\S.*" : ".*" });
    dialog.querySelector("label").textContent = question;
    dialog.querySelector("form").onsubmit = (event) => {
      event.preventDefault();
      answer(event.submitter?.value ? input.value.trim() : null);
    };
  });
}

/** Type-ahead over the project's labels. Resolves to one of them, a new one, or null. `choice` is for `Names.options`. */
export function pickLabel(dialog, names, choice) {
  return open(dialog, (answer) => {
    const labels = [...names.labels.keys()];
    const input = Object.assign(dialog.querySelector("input"), { value: "" });
    let options, chosen;

    function row(label, place) {
      const digit = labels.indexOf(label) + 1;
      const { description } = names.about(label);
      return html(
        "li",
        { role: "option", id: `option-${place}`, "aria-selected": place === chosen, onclick: () => answer(label) },
        digit > 0 && swatch(names.labels.get(label)),
        html("span", { class: "grow" }, digit ? label : `New label “${label}”`, description && html("span", { class: "hint" }, description)),
        digit > 0 && digit < 10 && html("kbd", {}, digit),
        !digit && place !== chosen && html("kbd", {}, "Shift+Enter"),
      );
    }

    function show(index) {
      const typed = input.value.trim();
      options = names.options(typed, choice);
      chosen = (index + options.length) % options.length;
      fill(dialog.querySelector("ul"), options.map(row));
      fill(dialog.querySelector("p"), typed && !options.length && "No label that this mark may have matches. A lead can change the list under Labels.");
      input.setAttribute("aria-activedescendant", options.length ? `option-${chosen}` : "");
    }

    input.oninput = () => show(0);
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const label = event.shiftKey ? options.find((option) => option === input.value.trim()) : options[chosen];
      if (event.isComposing || (!step && event.key !== "Enter")) return;
      event.preventDefault();
      if (step) show(chosen + step);
      else if (label && !event.repeat) answer(label);
    };
    dialog.onpointerdown = (event) => event.target === dialog && answer(null);
    show(0);
  });
}
