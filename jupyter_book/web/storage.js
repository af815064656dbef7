// The reader's answers, in localStorage. Each has its own key, so tabs never overwrite each other's.
//
// A record is { kind, answer, solvedAnswer }, under the exercise's name. `kind` is "code", "number"
// or "choices". An answer is a string, or for "choices" an object of strings. `solvedAnswer` is the
// latest answer that passed, and is absent until one has.
const PREFIX = "grid-to-adam:answer:";
// What localStorage refused to store, because it is full or disabled.
const unsavedRecords = new Map(), listeners = [];

export function isValidRecord(record) {
  const isText = (x) => typeof x === "string";
  const isAnswer = record?.kind === "choices" ? (x) => x?.constructor === Object && Object.values(x).every(isText) : isText;
  return ["code", "number", "choices"].includes(record?.kind) && isAnswer(record.answer)
    && (record.solvedAnswer === undefined || isAnswer(record.solvedAnswer));
}

export function loadRecord(name) {
  try {
    const record = unsavedRecords.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name));
    return isValidRecord(record) ? record : null;
  } catch {
    return null;
  }
}

export function loadAllRecords() {
  const names = new Set(unsavedRecords.keys());
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) names.add(key.slice(PREFIX.length));
  } catch {
    // Storage is disabled, so only the unsaved records exist.
  }
  return new Map([...names].sort().map((name) => [name, loadRecord(name)]).filter(([, record]) => record));
}

// Merges `fields` into the record of `name`.
export function updateRecord(name, fields) {
  const previous = loadRecord(name), record = { ...(previous?.kind === fields.kind && previous), ...fields };
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(record));
    unsavedRecords.delete(name);
  } catch {
    unsavedRecords.set(name, record);
  }
  notifyListeners();
}

export function isUnsaved(name) {
  return unsavedRecords.has(name);
}

export function isSolved(name) {
  return loadRecord(name)?.solvedAnswer !== undefined;
}

// Calls `listener` now, and after every change to a record in any tab.
export function watchRecords(listener) {
  listeners.push(listener);
  listener();
}

function notifyListeners() {
  listeners.forEach((listener) => listener());
}

addEventListener("storage", notifyListeners);
// A page that is restored from the back-forward cache has missed those events.
addEventListener("pageshow", (event) => event.persisted && notifyListeners());
addEventListener("beforeunload", (event) => unsavedRecords.size && event.preventDefault());
