// An answer as Python source, as it would stand in the notebook.
const OPERATORS = { "^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "。": ".", "π": "np.pi" };

export function formatSource(name, kind, answer) {
  if (kind === "code") return answer;
  if (kind === "number") return `my_${name} = ${formatArithmetic(answer) || "..."}`;
  const rows = Object.entries(answer).map(([run, cause]) => `    ${JSON.stringify(run)}: ${cause ? JSON.stringify(cause) : "..."},\n`);
  return `my_${name} = {\n${rows.join("")}}`;
}

// Accepts a number as people write it: 2,430, 2^3, 10⁻³, sqrt(2), 5%, a typographic minus, full-width digits.
function formatArithmetic(text) {
  return text
    .replace(/[⁻⁰¹²³⁴-⁹]+/g, "**$&")
    .normalize("NFKC")
    .replace(/^\s*[≈~=]|(?<=\.\d+)\.\s*$/g, "")
    .replace(/(?<![\d.,])[1-9]\d{0,2}([, ]\d{3})+(?![\d,])/g, (number) => number.replace(/[, ]/g, ""))
    .replace(/(?<=\d)\s*x\s*(?=10)/g, "*")
    .replace(/[\^−–×·÷。π]/g, (operator) => OPERATORS[operator])
    .replace(/(?<![\w.])(sqrt|exp|ln|log|log10|log2|sin|cos|tan|pi)\b/g, (x) => `np.${x === "ln" ? "log" : x}`)
    .replace(/^(.+)%\s*$/, "($1) / 100")
    .trim();
}

// Returns the source of each other answer that `source` needs, with dependencies first.
export function findHelpers(name, source, records) {
  const helpers = {}, visited = new Set([name]);
  function visit(text) {
    for (const [, other] of text.matchAll(/\bmy_(\w+)/g)) {
      if (visited.has(other) || !records.has(other)) continue;
      visited.add(other);
      const { kind, answer } = records.get(other), helperSource = formatSource(other, kind, answer);
      visit(helperSource);
      helpers[other] = helperSource;
    }
  }
  visit(source);
  return helpers;
}
