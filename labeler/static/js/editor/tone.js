// Brightness and contrast. They change how the picture looks on this screen, and nothing that is stored.

export function connectTone({ element, parts, signal }, memory) {
  const form = parts.tone;
  const opener = element.querySelector("[data-action=tone]");

  function apply({ brightness, contrast }) {
    const isChanged = Number(brightness) !== 0 || Number(contrast) !== 0;
    element.style.setProperty("--tone", isChanged ? `brightness(${2 ** brightness}) contrast(${2 ** contrast})` : "none");
    opener.ariaPressed = isChanged;
    memory.write({ brightness, contrast });
  }

  const kept = memory.read();
  for (const [name, value] of Object.entries(kept ?? {})) form.elements[name].value = value;
  if (kept) apply(kept);
  form.addEventListener("input", () => apply(Object.fromEntries(new FormData(form))), { signal });
  form.addEventListener("reset", () => apply({ brightness: 0, contrast: 0 }), { signal });
  form.addEventListener("focusout", ({ relatedTarget }) => relatedTarget === parts.stage && form.hidePopover(), { signal });
}
