// Training formats start from finished images, until someone chooses the marks themselves.

let isChosen = false;

document.addEventListener("change", ({ target }) => {
  const marks = target.form?.elements.marks;
  if (!marks?.dataset.training) return;
  isChosen ||= target === marks;
  if (target.name === "format" && !isChosen) {
    marks.value = marks.dataset.training.split(" ").includes(target.value) ? "finished" : "accepted";
  }
}, { capture: true });
