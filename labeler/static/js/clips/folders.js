// Every RPX clip's files have the same names, so dropped ones need their scene's and their phase's folders.

import { html } from "../dom.js";

const CLIP_FILE = "(rgb\\.tar$|labels/(masks|sam2_meta)/(v1|sam2))";
const PHASES = { 0: "Clutter", 1: "Interaction", 2: "Clean", ego: "Egocentric" };
const PHASE = `(${Object.keys(PHASES).join("|")})`;

/** `files` are {name, file}, named from inside the dropped `folder`. That is empty if several things were dropped. */
export async function inClipFolders(folder, files) {
  const holds = (above) => {
    const pattern = new RegExp(`^${above}${CLIP_FILE}`);
    return files.some(({ name }) => pattern.test(name));
  };
  let lead = "";
  if (holds(`${PHASE}/`)) lead = folder ? `scenes/${folder}/` : await ask("");
  else if (holds("")) lead = await ask(...guess(folder));
  else if (holds(`[^/]+/${PHASE}/`) && (folder === "scenes" || !folder)) lead = "scenes/";
  return files.map(({ name, file }) => ({ name: lead + name, file }));
}

/** From a folder such as `0`, `scene058_ego` or `kitchen`. */
function guess(folder) {
  const [, scene = "", phase] = folder.match(new RegExp(`^(?:(.*)[ _-])?${PHASE}$`)) ?? [null, folder, "ego"];
  return [scene, phase];
}

/** A browser does not tell what lies above the things that were dropped. With no `phase`, their own names give it. */
function ask(scene, phase) {
  const field = (title, control) => html("label", { class: "field" }, html("span", {}, title), control);
  const name = html("input", { value: scene, required: true, maxlength: 50, pattern: "[^.\\s\\/\\\\][^\\/\\\\]*", title: "A folder's name, with no slash", placeholder: "scene001" });
  const options = Object.entries(PHASES).map(([value, title]) => html("option", { value, selected: value === phase }, `${value}: ${title}`));
  const phases = phase && html("select", {}, options);
  const dialog = html("dialog", { "aria-label": "Scene" },
    html("form", { class: "stack", method: "dialog" },
      html("h2", {}, `Which scene ${phase ? "is this clip" : "are these clips"} from?`),
      field("Scene", name),
      phases && field("Phase", phases),
      html("div", { class: "row" }, html("button", { class: "primary", value: "yes" }, "Import"), html("button", { formnovalidate: true }, "Cancel")),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => {
      dialog.remove();
      if (dialog.returnValue) resolve(`scenes/${name.value.trim()}/${phases ? `${phases.value}/` : ""}`);
      else reject(new Error("Nothing was imported."));
    };
  });
}
