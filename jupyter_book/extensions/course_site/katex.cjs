// Reads one JSON line of [tex, displayMode] at a time, and writes one of {html} or {error}.
const katex = require("katex");

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [tex, displayMode] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ html: katex.renderToString(tex, { displayMode, strict: false }) }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
});
