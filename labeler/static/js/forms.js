// For every form that posts a whole page: it is sent once, and filled in again if the server sends it back.

const KEY = "truemark.sent-form";
const BUSY_MS = 30_000; // after which someone who stopped the request can send it again
const here = () => location.pathname + location.search;
const actionOf = (form) => form.getAttribute("action") ?? "";
const isTick = (field) => ["checkbox", "radio"].includes(field.type);

/** `form.elements` may be hidden by a field of that name. */
function fieldsOf(form) {
  const fields = [...document.querySelectorAll("input[name], select[name], textarea[name]")];
  return fields.filter((field) => field.form === form && !["hidden", "password", "file"].includes(field.type));
}

function remember(form) {
  if (form.querySelector("[type=password]")) return; // signing in must not replace the form that waits for it
  const values = fieldsOf(form).flatMap((field) => {
    if (field.multiple && field.options) return [...field.selectedOptions].map((option) => [field.name, option.value]);
    return isTick(field) && !field.checked ? [] : [[field.name, field.value]];
  });
  const place = [...document.forms].filter((other) => actionOf(other) === actionOf(form)).indexOf(form);
  sessionStorage.setItem(KEY, JSON.stringify({ page: here(), action: actionOf(form), place, values }));
}

function refill({ action, place, values }) {
  const form = [...document.forms].filter((other) => actionOf(other) === action)[place];
  const sent = new URLSearchParams(values);
  const seen = {};
  for (const field of form ? fieldsOf(form) : []) {
    const own = sent.getAll(field.name);
    if (isTick(field)) field.checked = own.includes(field.value);
    else if (field.multiple && field.options) for (const option of field.options) option.selected = own.includes(option.value);
    else field.value = own[(seen[field.name] = (seen[field.name] ?? -1) + 1)] ?? field.value;
  }
}

/** A form whose session had ended waits while its person signs in, on other pages. */
function restore() {
  const sent = JSON.parse(sessionStorage.getItem(KEY));
  if (!sent) return;
  sent.isUnsent ||= Boolean(document.querySelector(".notice.unsent"));
  if (sent.isUnsent && !document.body.dataset.user) return sessionStorage.setItem(KEY, JSON.stringify(sent));
  sessionStorage.removeItem(KEY);
  if (sent.isUnsent && sent.page === here()) refill(sent);
}

export function guardForms() {
  window.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.getAttribute("method")?.toLowerCase() !== "post") return;
    if (event.submitter?.getAttribute("formmethod")) return; // such as a button that closes a dialog
    if (form.hasAttribute("aria-busy")) return event.preventDefault();
    form.setAttribute("aria-busy", "true");
    setTimeout(() => form.removeAttribute("aria-busy"), BUSY_MS);
    remember(form);
  });
  // Going back shows the page as it was left.
  window.addEventListener("pageshow", ({ persisted }) => {
    if (persisted) for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
  });
  restore();
}
