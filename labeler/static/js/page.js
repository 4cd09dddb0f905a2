// What every page does.

import { button, fill, html, plural } from "./dom.js";
import { guardForms } from "./forms.js";
import { outbox } from "./outbox.js";

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `truemark_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

/** Over plain HTTP a page has no clipboard, so the text is also left selected. */
async function copy(input, trigger) {
  input.select();
  const isCopied = await navigator.clipboard?.writeText(input.value).then(() => true, () => false);
  trigger.textContent = isCopied ? "Copied" : "Press Ctrl+C";
}

function refusal(request) {
  return html(
    "div",
    { class: "notice error row" },
    html("span", { class: "grow" }, `Your work on ${request.name} was not applied. ${request.refused} It is kept.`),
    html("a", { class: "button", href: request.page }, "Open it"),
    button("Try again", () => outbox.put({ ...request, refused: null })),
    button("Dismiss", () => outbox.remove(request.key)),
  );
}

let shown = "";

function showUnsent() {
  const { requests, trouble } = outbox;
  const refused = requests.filter((request) => request.refused);
  const waiting = trouble ? requests.length - refused.length : 0;
  const state = JSON.stringify([refused.map((request) => request.stamp), waiting, trouble]);
  if (state === shown) return;
  shown = state;
  const kept = `${trouble} ${plural(waiting, "change")} will be kept in this browser, and sent as soon as possible.`;
  fill(document.getElementById("unsent"), refused.map(refusal), waiting > 0 && html("p", { class: "notice warning" }, kept));
}

function showRequestFailed(failed) {
  document.getElementById("request-failed")?.remove();
  if (!failed) return;
  const text = "The server did not take the last request. Nothing on this page is lost; try again.";
  document.getElementById("notices").append(html("p", { class: "notice error", id: "request-failed" }, text));
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-theme-switch], [data-confirm], [data-open], [data-select], [data-click], [data-copy]");
  if (!target) return;
  if ("themeSwitch" in target.dataset) switchTheme();
  if ("select" in target.dataset) target.select();
  if (target.dataset.copy) copy(document.getElementById(target.dataset.copy), target);
  if (target.dataset.click) document.getElementById(target.dataset.click).click();
  if (target.dataset.open) document.getElementById(target.dataset.open).showModal();
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
});
document.addEventListener("htmx:response:error", () => showRequestFailed(true));
document.addEventListener("htmx:error", ({ detail }) => detail.error?.name === "AbortError" || showRequestFailed(true));
document.addEventListener("htmx:after:request", ({ detail }) => detail.ctx.response.status < 400 && showRequestFailed(false));

guardForms();
if (document.body.dataset.user) {
  outbox.addEventListener("change", showUnsent);
  outbox.flush();
}
