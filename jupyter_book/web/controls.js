// Native controls for an explorer, and the model through which canvas.js reads them.
import { createElement } from "./dom.js";

export class Model {
  #values;
  #listeners = [];

  constructor(values) { this.#values = values; }
  get(name) { return this.#values[name]; }
  on(event, listener) { this.#listeners.push([event, listener]); }
  save_changes() {}

  set(name, value) {
    if (this.#values[name] === value) return;
    this.#values[name] = value;
    for (const [event, listener] of this.#listeners) if (event === `change:${name}`) listener();
  }
}

// Returns a row whose control selects one of `options`. Its index is `name` in `model`.
export function createControl(model, name, { label, options, has_buttons, play }) {
  const row = createElement("div", { className: "control" }, createElement("span", { className: "label" }, label));
  const showValue = (has_buttons ? appendButtons : appendSlider)(row, label, options, (index) => model.set(name, index));
  if (play) row.append(createPlayButton(model, name, options.length));
  model.on(`change:${name}`, () => showValue(model.get(name)));
  showValue(model.get(name));
  return row;
}

function appendSlider(row, label, options, onSelect) {
  const slider = createElement("input", { type: "range", max: options.length - 1, ariaLabel: label });
  const value = createElement("span", { className: "value", ariaHidden: "true" });
  value.style.minWidth = `${Math.max(...options.map((option) => option.length))}ch`;
  slider.oninput = () => onSelect(slider.valueAsNumber);
  row.append(slider, value);
  return (index) => {
    slider.value = index;
    slider.ariaValueText = value.textContent = options[index];
  };
}

function appendButtons(row, label, options, onSelect) {
  const buttons = options.map((option, i) => createElement("button", { type: "button", onclick: () => onSelect(i) }, option));
  row.append(createElement("div", { className: "options", role: "group", ariaLabel: label }, ...buttons));
  return (index) => buttons.forEach((button, i) => { button.ariaPressed = i === index; });
}

function createPlayButton(model, name, frameCount) {
  const button = createElement("button", { type: "button", className: "play" }, "Play");
  let timer = null;
  function pause() {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  }
  function advance() {
    model.set(name, Math.min(model.get(name) + 1, frameCount - 1));
    if (model.get(name) === frameCount - 1) pause();
  }
  button.onclick = () => {
    if (timer !== null) return pause();
    if (model.get(name) === frameCount - 1) model.set(name, 0);
    timer = setInterval(advance, Math.min(400, Math.max(30, 8000 / frameCount)));
    button.textContent = "Pause";
  };
  return button;
}
