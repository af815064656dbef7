// "Download": the chapter's notebook, with the reader's answers in its exercise cells.
import { fetchJson, saveFile } from "./dom.js";
import { findHelpers, formatSource } from "./sources.js";
import { loadAllRecords, loadRecord } from "./storage.js";

export function enableDownload() {
  const link = document.getElementById("download");
  link?.addEventListener("click", async (event) => {
    event.preventDefault();
    try {
      const notebook = await fetchJson(link.href);
      document.querySelectorAll("[data-exercise]").forEach(({ dataset }) => insertAnswer(notebook, dataset.exercise));
      saveFile(link.pathname.split("/").at(-1), `${JSON.stringify(notebook, null, 1)}\n`, "application/x-ipynb+json");
      link.textContent = "Download";
    } catch {
      link.textContent = "The download failed. Try again";
    }
  });
}

function insertAnswer(notebook, name) {
  const record = loadRecord(name);
  const cell = notebook.cells.findLast(({ metadata }) => metadata.tags?.includes(`exercise:${name}`));
  if (!record || !cell) return;
  const checkCall = cell.source.at(-1), separator = record.kind === "code" ? "\n\n\n" : "\n";
  const answer = formatSource(name, record.kind, record.answer).replace(checkCall, "").trimEnd();
  // The site provides two modules and other chapters' answers, which the notebook may lack.
  const helpers = Object.entries(findHelpers(name, answer, loadAllRecords()))
    .filter(([other]) => !document.getElementById(`exercise-${other}`)).map(([, helper]) => helper);
  const code = [...helpers, answer].join("\n\n\n");
  const imports = ["itertools", "math"].filter((x) => code.includes(`${x}.`) && !code.includes(`import ${x}`));
  const source = imports.map((x) => `import ${x}\n`).join("") + code + separator + checkCall;
  Object.assign(cell, { source: source.split(/(?<=\n)/), outputs: [], execution_count: null });
}
