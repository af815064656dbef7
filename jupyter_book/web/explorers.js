// Explorers on the site: the drawing code of the notebooks, with native controls.
import canvas from "../../course_lib/viz/explorers/canvas.js";
import { Model, createControl } from "./controls.js";
import { createElement, fetchJson } from "./dom.js";

// Draws the packed explorer in `card`, and returns a function that releases it.
export async function showExplorer(card, { data, controls }) {
  const model = new Model({ data, ...Object.fromEntries(controls.map(({ index }, i) => [`c${i}`, index])) });
  const release = await canvas.render({ model, el: card });
  card.append(...controls.map((control, i) => createControl(model, `c${i}`, control)));
  return release;
}

export async function loadExplorer(container) {
  const card = createElement("div", { className: "course-explorer" });
  container.replaceChildren(card);
  try {
    await showExplorer(card, await fetchJson(container.dataset.explorer));
  } catch {
    const retry = createElement("button", { type: "button", onclick: () => loadExplorer(container) }, "Try again");
    card.replaceChildren(createElement("p", {}, "This figure could not be downloaded. ", retry));
  }
}
