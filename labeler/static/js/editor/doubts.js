// What a reviewer should know before an image is submitted.

import { plural } from "../dom.js";
import { answerOf, imageDecision, isMiscounted, isRejected, isUndecided, isUnlabelled } from "./work.js";

const AGAIN = "Submit again to go on";

/**
 * Yields each as {tip, show?, isFirm?}, gravest first. One that is not firm holds up the submission only once.
 * `show()` takes the reviewer to what it is about.
 */
export function* doubts(editor) {
  const { store, names, toolbox, viewport, edits, parts, element } = editor;
  const { item, work } = store;
  if (toolbox.unfinished) yield { tip: `${toolbox.unfinished} ${AGAIN} without it.` };
  const refused = element.querySelector("[data-refused]");
  if (refused) yield { tip: `${refused.textContent} ${AGAIN}.` };
  if (work.conflicts.length) yield { tip: `${plural(work.conflicts.length, "change")} of yours clashed with someone else's. ${AGAIN} with theirs.` };
  if (imageDecision(work) === "reject") return;
  if (!item.picture) yield { tip: "The picture did not load, so its marks cannot be accepted. Reload, or skip it.", isFirm: true };

  const unlabelled = work.marks.filter(isUnlabelled);
  if (unlabelled.length) {
    const tip = `${plural(unlabelled.length, "mark")} with no label. E gives one, and Delete removes the mark. ${AGAIN} as it is.`;
    yield { tip, show: () => edits.focusOn(unlabelled[0]) };
  }
  // The server would say so only after the next image had opened.
  const refusal = (one) => !one.isEvidence && !one.isCertified && !isRejected(one) && names.refusal(one.value, one.isAdded ? null : (one.was ?? one.value));
  const mark = names.isClosed || names.schema.size ? work.marks.find(refusal) : null;
  if (mark) yield { tip: refusal(mark), show: () => (store.set({ chosenTab: "marks", revealed: true }), edits.focusOn(mark)), isFirm: true };

  const shown = new Set(store.hidden ? [] : store.visible);
  const unseen = work.marks.filter((one) => isUndecided(one) && !shown.has(one)).length;
  if (unseen) yield { tip: `${plural(unseen, "hidden mark")} now shown. Press Enter again to accept.`, show: () => store.set({ revealed: true, hidden: false }), isFirm: true };
  if (!viewport.hasShownAll) yield { tip: "Here is the whole image. Look for objects with no mark, then press Enter.", show: () => edits.lookAtWhole(), isFirm: true };

  if (!item.question) return;
  const isInteger = item.question.answer_type === "integer";
  if (!(isInteger ? /^[+-]?\d{1,100}$/ : /./).test(answerOf(work))) {
    yield { tip: isInteger ? "Type the answer, as a whole number." : "Type the answer.", show: () => parts.answer.focus(), isFirm: true };
  }
  if (isMiscounted(work)) yield { tip: "The answer is not the number of witnesses. Correct one of them, or press Enter again to submit it as it is." };
}
