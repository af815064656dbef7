// Calls to course_tools.browser, one at a time, in a worker that is replaced if it must be stopped.
import { getSiteData } from "./dom.js";

// How long the download may make no progress, or Python take to start, or a preparation run.
const STALL_TIMEOUT_SECONDS = 60;
const DOWNLOAD_FAILED = "Python could not be downloaded or started. Check your connection. If the site has just been updated, reload the page; your answers are kept.";

// `status` is "stopped" or "unavailable". The message is for the reader.
export class PythonError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let instance = null, queue = Promise.resolve(), loadedFraction = null;
const loadingListeners = new Set();

// Calls `listener` with the downloaded fraction, or null unless loading. Returns its remover.
export function watchLoading(listener) {
  loadingListeners.add(listener);
  listener(loadedFraction);
  return () => loadingListeners.delete(listener);
}

function setLoadedFraction(fraction) {
  loadedFraction = fraction;
  loadingListeners.forEach((listener) => listener(fraction));
}

class Instance {
  preparedCalls = new Set();
  #worker;
  #pending;
  #timer;

  constructor() {
    const { worker, runtime } = getSiteData();
    this.#worker = new Worker(worker, { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = (event) => { event.preventDefault(); this.terminate(this.#pending?.failure); };
    const failure = new PythonError("unavailable", DOWNLOAD_FAILED);
    setLoadedFraction(0);
    this.ready = this.request({ runtime, base: location.href }, STALL_TIMEOUT_SECONDS, failure, failure)
      .finally(() => setLoadedFraction(null));
  }

  request(message, timeoutSeconds, timeoutError, failure) {
    return new Promise((resolve, reject) => {
      const restartTimer = () => {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.terminate(timeoutError), 1000 * timeoutSeconds);
      };
      this.#pending = { resolve, reject, restartTimer, failure };
      restartTimer();
      this.#worker.postMessage(message);
    });
  }

  terminate(error) {
    clearTimeout(this.#timer);
    this.#worker.terminate();
    if (instance === this) instance = null;
    this.#pending?.reject(error);
  }

  #receive(data) {
    if ("fraction" in data) {
      this.#pending.restartTimer();
      setLoadedFraction(data.fraction);
    } else if ("error" in data) {
      console.warn(data.error);
      this.terminate(this.#pending.failure);
    } else {
      clearTimeout(this.#timer);
      this.#pending.resolve(data.result);
      // WebAssembly never returns memory, so a worker that has used much of it is replaced.
      if (data.isExhausted) this.terminate();
    }
  }
}

// Resolves to the result of the function `name`, such as "answers.check_answer".
export function callPython(name, args, { timeoutSeconds, signal }) {
  const stopped = new PythonError("stopped", "Stopped.");
  const timeoutError = new PythonError("stopped", `Your code was stopped after ${timeoutSeconds} seconds. Look for a loop that never ends.`);
  const failure = new PythonError("stopped", "Your code crashed Python, perhaps by endless recursion or by using too much memory. The next run restarts it.");
  // A download that is under way serves this call too, so that one failure is not tried twice.
  const starting = (instance ??= new Instance()).ready;
  starting.catch(() => {});
  async function call() {
    await starting;
    if (signal?.aborted) throw stopped;
    const current = (instance ??= new Instance()), stop = () => current.terminate(stopped);
    await current.ready;
    if (signal?.aborted) throw stopped;
    signal?.addEventListener("abort", stop);
    try {
      return await current.request({ name, args }, timeoutSeconds, timeoutError, failure);
    } finally {
      signal?.removeEventListener("abort", stop);
    }
  }
  const result = queue.then(call);
  queue = result.catch(() => {});
  return Promise.race([result, new Promise((_, reject) => signal?.addEventListener("abort", () => reject(stopped)))]);
}

let hasFailed = false;

// Starts Python and makes a call ahead of need, once for each worker. After a failed download it
// does nothing, so that typing does not repeat the download; `callPython` tries again.
export function prepareCall(name, ...args) {
  const key = JSON.stringify([name, args]);
  if (instance ? instance.preparedCalls.has(key) : hasFailed) return;
  callPython(name, args, { timeoutSeconds: STALL_TIMEOUT_SECONDS })
    .then(() => { hasFailed = false; }, (error) => { hasFailed = error.status === "unavailable"; });
  instance.preparedCalls.add(key);
}
