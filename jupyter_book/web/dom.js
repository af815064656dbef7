// Helpers for the page's elements. Strings that they are given become text, never markup.

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// What scripts/book staged: the worker's path, the runtime's manifest, and each chapter's exercises.
export function getSiteData() {
  return JSON.parse(document.getElementById("site-data").textContent);
}

export function saveFile(filename, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  createElement("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function fetchJson(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} returned status ${response.status}`);
  return response.json();
}

export function formatCount(count, singular) {
  return `${count} ${singular}${count === 1 ? "" : "s"}`;
}
