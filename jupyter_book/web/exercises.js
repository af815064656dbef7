// An exercise on the page: its field, its saved answer, and its Check button.
import { bindToRecord, createChoicesField, createCodeField, createNumberField } from "./fields.js";
import { callPython, prepareCall } from "./python.js";
import { ResultArea } from "./results.js";
import { findHelpers, formatSource } from "./sources.js";
import { isSolved, loadAllRecords, watchRecords } from "./storage.js";

const FIELD_FACTORIES = { code: createCodeField, number: createNumberField, choices: createChoicesField };
// A tuning exercise trains a model, so its check gets longer.
const TIMEOUT_SECONDS = 10, TUNING_TIMEOUT_SECONDS = 120;

export function enableExercise(box) {
  const { exercise: name, kind } = box.dataset, container = box.querySelector(".answer");
  const prepare = () => prepareCall("answers.prepare_exercise", name);
  const field = FIELD_FACTORIES[kind](container, handleEdit, checkAnswer);
  const saveAnswer = bindToRecord(container, field, name, kind), result = new ResultArea(container);

  function handleEdit() {
    saveAnswer();
    prepare();
    // A report of a mistake stays while the reader corrects it. "Correct" may no longer be true.
    if (container.querySelector(".result[data-status=passed]")) result.show("");
  }

  function checkAnswer() {
    const answer = field.getValue(), source = formatSource(name, kind, answer);
    const timeoutSeconds = "tuning" in box.dataset ? TUNING_TIMEOUT_SECONDS : TIMEOUT_SECONDS;
    const args = [name, source, findHelpers(name, source, loadAllRecords())];
    prepare();
    return result.run("Checking…", async (signal) => {
      const report = await callPython("answers.check_answer", args, { timeoutSeconds, signal });
      result.show(report.status, report.html, report.output);
      if (report.status === "passed") saveAnswer({ solvedAnswer: answer });
    });
  }

  container.addEventListener("click", (event) => event.target.closest(".cm-editor, textarea, input, select") && prepare());
  container.querySelector("[data-action=check]").onclick = checkAnswer;
  container.querySelector("[data-action=reset]")?.addEventListener("click", () => {
    if (field.getValue() === field.initialValue || !confirm("Replace your answer with the starting code?")) return;
    field.setValue(field.initialValue);
    saveAnswer();
    result.show("");
  });
  watchRecords(() => box.querySelectorAll(".solved-badge, .playground-link").forEach((x) => { x.hidden = !isSolved(name); }));
}
