// The playground: two editors, and a race that is run again whenever a slider moves.
import { Model, createControl } from "./controls.js";
import { createElement } from "./dom.js";
import { showExplorer } from "./explorers.js";
import { bindToRecord, createCodeField } from "./fields.js";
import { callPython, prepareCall } from "./python.js";
import { ResultArea } from "./results.js";
import { findHelpers } from "./sources.js";
import { loadAllRecords, loadRecord, updateRecord } from "./storage.js";

const TIMEOUT_SECONDS = 20;
const EDITOR_TITLES = { rule: "update rule", loss: "loss" };

export function enablePlayground() {
  const root = document.querySelector("[data-playground]"), race = root.querySelector(".race");
  const exercise = new URLSearchParams(location.search).get("exercise"), solvedSource = readSolvedSource(exercise);
  // A rule from an exercise has its own record, so it never replaces the playground's own rule.
  const ruleName = solvedSource ? `playground:rule:${exercise}` : "playground:rule";
  if (solvedSource && loadRecord(ruleName)?.solvedAnswer !== solvedSource) {
    updateRecord(ruleName, { kind: "code", answer: solvedSource, solvedAnswer: solvedSource });
  }
  const rule = enableEditor(root.querySelector("[data-editor=rule]"), ruleName, runEditors);
  const loss = enableEditor(root.querySelector("[data-editor=loss]"), "playground:loss", runEditors);
  const result = new ResultArea(root), getOpponentRates = enableOpponents(root, updateRace);
  let program = null, sliders = [], releaseExplorer = null, isRacing = false, isOutdated = false;

  function runEditors() {
    const next = [rule.getValue(), loss.getValue(), solvedSource ? exercise : null];
    return result.run("Running…", async (signal) => {
      const loaded = await callPython("playground.describe_program", [next], { timeoutSeconds: TIMEOUT_SECONDS, signal });
      race.hidden ||= Boolean(loaded.error);
      if (loaded.error) return result.show("failed", `<strong>In the ${EDITOR_TITLES[loaded.editor]}:</strong>${loaded.error}`, loaded.output);
      // A slider keeps its value unless the code has changed its default.
      const findUnchanged = (x) => sliders.find((old) => old.description === JSON.stringify(x));
      [program, sliders] = [next, loaded.sliders.map((x) => findUnchanged(x) ?? createSlider(x, x.name, updateRace))];
      const fieldset = root.querySelector(".own-controls");
      fieldset.replaceChildren(fieldset.firstElementChild, ...sliders.map(({ row }) => row));
      await drawRace(signal, loaded.output);
    });
  }

  async function drawRace(signal, earlierOutput = "") {
    const args = [program, Object.fromEntries(sliders.map((x) => [x.name, x.getValue()])), getOpponentRates()];
    const { explorer, losses, error, output } = await callPython("playground.run_race", args, { timeoutSeconds: TIMEOUT_SECONDS, signal });
    race.hidden = false;
    const card = race.querySelector(".course-explorer");
    card.hidden = Boolean(error);
    if (!error) {
      releaseExplorer?.();
      releaseExplorer = await showExplorer(card, explorer);
    }
    const lossTexts = error ? [] : ["Final loss:", ...Object.entries(losses).map((x) => createElement("span", {}, `${x.join(" ")} `))];
    race.querySelector(".losses").replaceChildren(...lossTexts);
    result.show(error ? "failed" : "done", error, earlierOutput + output);
  }

  // Moves that arrive during a race are merged into one more race.
  async function updateRace() {
    isOutdated = true;
    if (isRacing) return;
    isRacing = true;
    await result.run("Running…", async (signal) => {
      while (isOutdated) {
        isOutdated = false;
        await drawRace(signal);
      }
    });
    isRacing = false;
  }

  root.querySelector("[data-action=run]").onclick = runEditors;
  if (solvedSource) runEditors();
}

// The solved answer to `exercise`, after any other answers that it calls.
function readSolvedSource(exercise) {
  const record = exercise && loadRecord(exercise), source = record?.kind === "code" && record.solvedAnswer;
  return source ? [...Object.values(findHelpers(exercise, source, loadAllRecords())), source].join("\n\n\n") : null;
}

function enableEditor(container, name, onSubmit) {
  const field = createCodeField(container, () => { saveSource(); prepareCall("playground.prepare_playground"); }, onSubmit);
  const saveSource = bindToRecord(container, field, name, "code"), select = container.querySelector("select");
  select.onchange = () => {
    const isExample = [...select.options].some(({ value }) => value === field.getValue());
    if (select.value && (isExample || confirm("Replace your code with this example?"))) {
      field.setValue(select.value);
      saveSource();
      onSubmit();
    }
    select.value = "";
  };
  return field;
}

function createSlider(description, label, onChange) {
  const { name, values, index } = description, model = new Model({ index });
  const row = createControl(model, "index", { label, options: values.map(String) });
  model.on("change:index", onChange);
  return { name, row, description: JSON.stringify(description), getValue: () => values[model.get("index")] };
}

// Returns a function that gives the learning rate of each selected opponent.
function enableOpponents(root, onChange) {
  const values = root.dataset.learningRates.split(" ").map(Number);
  const opponents = [...root.querySelectorAll("[data-opponent]")].map((element) => {
    const { opponent: name, rate } = element.dataset, checkbox = element.querySelector("input");
    const slider = createSlider({ name, values, index: values.indexOf(Number(rate)) }, `${name} learning rate`, onChange);
    element.append(slider.row);
    checkbox.onchange = onChange;
    return { checkbox, slider };
  });
  return () => Object.fromEntries(opponents.filter((x) => x.checkbox.checked).map(({ slider }) => [slider.name, slider.getValue()]));
}
