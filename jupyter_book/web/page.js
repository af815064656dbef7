// The entry point of every page. Python, the editor, search and the playground load on demand.
import { enableDownload } from "./download.js";
import { enableExercise } from "./exercises.js";
import { loadExplorer } from "./explorers.js";
import { enableMenu, enableThemeButton, makeOverflowFocusable } from "./layout.js";
import { enableProgress } from "./progress.js";

function enablePage() {
  document.querySelectorAll("[data-explorer]").forEach(loadExplorer);
  enableMenu();
  enableThemeButton();
  enableProgress();
  enableDownload();
  document.querySelectorAll("[data-exercise]").forEach(enableExercise);
  makeOverflowFocusable();
  if (document.querySelector(".search-form")) import("./search.js").then((x) => x.enableSearch());
  if (document.querySelector("[data-playground]")) import("./playground.js").then((x) => x.enablePlayground());
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", enablePage);
else enablePage();
