// The keys of the fixing queue. Each presses the control that has it as its `data-key`.

const UNSEEN_MS = 250; // a key or click this soon after the picture was meant for the suspect before

let shownAt = Infinity;
const show = () => (shownAt = performance.now());
const isSeen = () => performance.now() - shownAt > UNSEEN_MS;
const bare = (isBare) => document.querySelector(".fixing")?.classList.toggle("is-bare", isBare);

const pictures = [...document.querySelectorAll(".stage image")].map((image) => image.getAttribute("href"));
Promise.allSettled(pictures.map((src) => Object.assign(new Image(), { src }).decode())).then(() => {
  show();
  setTimeout(() => document.body.setAttribute("data-ready", ""), UNSEEN_MS + 1);
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  let key = event.key.toLowerCase();
  if (event.target.matches("select")) {
    if (key === "escape") event.target.blur();
    if (key !== "enter") return; // letters choose a label
    key = "f";
  }
  if (key === "h") return bare(true);
  const control = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("select")) control.focus();
  else control.click();
});
document.addEventListener("keyup", () => bare(false));
document.addEventListener("click", (event) => event.target.closest("[data-key]") && !isSeen() && event.preventDefault(), true);
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
