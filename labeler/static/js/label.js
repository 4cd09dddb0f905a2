// A label's form: adding and removing attributes, and filling in a skeleton.

const form = document.querySelector("form.definition");
const rows = document.getElementById("attribute-rows");
const count = form.elements["attribute-TOTAL_FORMS"];

count.value = rows.children.length; // going Back may restore the count without the rows

document.getElementById("add-attribute").addEventListener("click", () => {
  rows.insertAdjacentHTML("beforeend", document.getElementById("new-attribute").innerHTML.replaceAll("__prefix__", count.value++));
  rows.lastElementChild.querySelector("input").focus();
});

rows.addEventListener("click", ({ target }) => {
  const row = target.closest("[data-remove]")?.closest("fieldset");
  if (!row) return;
  row.hidden = row.querySelector("[data-removed] input").checked = true;
  document.getElementById("add-attribute").focus();
});

document.getElementById("use-person").addEventListener("click", ({ target }) => {
  for (const name of ["points", "edges"]) form.elements[name].value = target.dataset[name];
});
