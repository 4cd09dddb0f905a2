import { extremeTool, pathTool, rotatedTool, skeletonTool } from "./clicked.js";
import { brushTool } from "./mask.js";
import { modelTools } from "./model.js";

/** The tools beyond those that the toolbox starts with, by name. */
export const moreTools = (editor, segment) => ({
  extreme: extremeTool(editor),
  rotated: rotatedTool(editor),
  polygon: pathTool("polygon", editor),
  line: pathTool("line", editor),
  skeleton: skeletonTool(editor),
  brush: brushTool(false, editor),
  eraser: brushTool(true, editor),
  ...modelTools(editor, segment),
});
