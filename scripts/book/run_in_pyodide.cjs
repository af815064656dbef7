// Usage: node run_in_pyodide.cjs SCRIPT REPOSITORY OUTPUT [ARGUMENT...]
// Runs a Python script under Pyodide, with the two directories mounted as /repository and /output.
const { readFileSync } = require("node:fs");
const { loadPyodide } = require("pyodide");

const [script, repository, output, ...scriptArguments] = process.argv.slice(2);
// Bytecode without column numbers is a tenth smaller.
loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } }).then((pyodide) => {
  pyodide.mountNodeFS("/repository", repository);
  pyodide.mountNodeFS("/output", output);
  pyodide.pyimport("sys").argv.extend(pyodide.toPy(scriptArguments));
  pyodide.runPython(readFileSync(script, "utf8"));
}).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
