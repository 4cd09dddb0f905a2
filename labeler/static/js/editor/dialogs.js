// The editor's two questions. Both answer at once and not on the dialog's "close" event, which comes a task
// later: by then a quick reviewer's next key has already acted.

import { fill, html, swatch } from "../dom.js";

const MAX_OPTIONS = 9;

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

function matches(labels, typed, suggested) {
  const wanted = typed.toLowerCase();
  if (!wanted) return [...new Set([suggested, ...labels])].filter(Boolean).slice(0, MAX_OPTIONS + 1);
  const rank = (label) => (label === typed ? 0 : label.toLowerCase() === wanted ? 1 : label.toLowerCase().startsWith(wanted) ? 2 : 3);
  const found = labels.filter((label) => label.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
  return [...new Set([...found.slice(0, MAX_OPTIONS), typed])];
}

/** Type-ahead over the project's labels. Resolves to one of them, a new one, or null. */
export function pickLabel(dialog, names, suggested) {
  return open(dialog, (answer) => {
    const labels = [...names.labels.keys()];
    const input = Object.assign(dialog.querySelector("input"), { value: "" });
    let options, chosen;

    function show(index) {
      options = matches(labels, input.value.trim(), suggested);
      chosen = (index + options.length) % options.length;
      const rows = options.map((label, place) => {
        const digit = labels.indexOf(label) + 1;
        return html(
          "li",
          { role: "option", id: `option-${place}`, "aria-selected": place === chosen, onclick: () => answer(label) },
          digit > 0 && swatch(names.labels.get(label)),
          html("span", { class: "grow" }, digit ? label : `New label “${label}”`),
          digit > 0 && digit < 10 && !input.value && html("kbd", {}, digit),
        );
      });
      fill(dialog.querySelector("ul"), rows);
      input.setAttribute("aria-activedescendant", options.length ? `option-${chosen}` : "");
    }

    input.oninput = () => show(0);
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const onDigit = !input.value && /^[1-9]$/.test(event.key) && names.onDigit(Number(event.key));
      if (event.isComposing) return;
      if (step) show(chosen + step);
      else if (onDigit) answer(onDigit);
      else if (event.key === "Enter") answer(options[chosen] ?? null);
      else return;
      event.preventDefault();
    };
    dialog.onpointerdown = (event) => event.target === dialog && answer(null);
    show(0);
  });
}
