// Runs Pyodide. The first message has the runtime's manifest, and each later one is a call.
import { loadArchives } from "./archives.js";

// Past this size an allocation fails, which Python reports as a MemoryError.
const MAX_MEMORY_BYTES = 2 ** 29, WASM_PAGE_BYTES = 2 ** 16;
const DISPATCHER = `
import importlib, json
def call(name, args):
    module, function = name.split(".")
    function = getattr(importlib.import_module("course_tools.browser." + module), function)
    return dumps(function(*loads(args)))
dumps, loads = json.dumps, json.loads
call`;
let callFunction = null, memoryBytes = 0;

function limitMemory() {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function growWithinLimit(pageCount) {
    const size = this.buffer.byteLength + pageCount * WASM_PAGE_BYTES;
    if (size > MAX_MEMORY_BYTES) throw new RangeError(`memory is limited to ${MAX_MEMORY_BYTES} bytes`);
    memoryBytes = size;
    return grow.call(this, pageCount);
  };
}

async function startPython({ runtime, base }) {
  const indexURL = new URL(runtime.directory, base).href;
  const archives = loadArchives(runtime.archives, base, (fraction) => postMessage({ fraction }));
  const downloads = Promise.all(Object.values(archives));
  // Pyodide fetches these two files by name.
  self.fetch = async (url) => String(url).endsWith(".wasm")
    ? new Response(await archives.wasm, { headers: { "content-type": "application/wasm" } })
    : new Response(await archives.stdlib);
  limitMemory();
  const options = { indexURL, jsglobals: Object.create(null), lockFileContents: runtime.lock, stdin: () => null, env: { PYTHONHASHSEED: "0" } };
  const emscripten = archives.emscripten.then((x) => import(URL.createObjectURL(new Blob([x], { type: "text/javascript" }))));
  const loading = Promise.all([import(`${indexURL}pyodide.mjs`), emscripten])
    .then(([{ loadPyodide }, module]) => loadPyodide({ ...options, createPyodideModule: module.default }));
  const [pyodide] = await Promise.all([loading, downloads]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const name of ["packages", "course"]) pyodide.unpackArchive(await archives[name], "zip", { extractDir });
  pyodide.runPython("import importlib; importlib.invalidate_caches(); import course_tools.browser.answers");
  callFunction = pyodide.runPython(DISPATCHER);
}

self.onmessage = async ({ data }) => {
  try {
    const result = data.runtime ? await startPython(data) : JSON.parse(callFunction(data.name, JSON.stringify(data.args)));
    postMessage({ result, isExhausted: memoryBytes > MAX_MEMORY_BYTES / 2 });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
