// The area under an editor: progress, the Stop button, reports, printed output and failures.
import { createElement } from "./dom.js";
import { PythonError, watchLoading } from "./python.js";

const REPORT_TAGS = new Set(["DIV", "STRONG", "CODE", "PRE", "IMG"]);

// The reader's code ran in the process that wrote `html`, so only a report's own elements are kept.
function parseReport(html) {
  function copyNode(node) {
    if (!REPORT_TAGS.has(node.tagName)) return node.textContent;
    if (node.tagName !== "IMG") return createElement(node.tagName, {}, ...[...node.childNodes].map(copyNode));
    return node.src.startsWith("data:image/svg+xml;") ? createElement("img", { src: node.src, alt: node.alt }) : "";
  }
  const { body } = new DOMParser().parseFromString(html, "text/html");
  return createElement("div", { className: "report" }, ...[...body.childNodes].map(copyNode));
}

export class ResultArea {
  #element;
  #stopButton;
  #startButton;
  #controller = null;

  constructor(container) {
    this.#element = container.querySelector(".result");
    this.#startButton = container.querySelector("button.primary");
    this.#stopButton = container.querySelector("[data-action=stop]");
    this.#stopButton.onclick = () => this.#controller?.abort();
  }

  show(status, html, output) {
    const printed = output ? [createElement("p", { className: "caption" }, "Printed output"), createElement("pre", {}, output)] : [];
    this.#replace(status, ...(html ? [parseReport(html)] : []), ...printed);
  }

  // Awaits `task(signal)`, with progress and a Stop button meanwhile. It aborts any earlier task.
  async run(busyText, task) {
    this.#controller?.abort();
    const controller = (this.#controller = new AbortController());
    const text = createElement("p"), bar = createElement("progress", { ariaLabel: "Download of Python" });
    const stopWatching = watchLoading((fraction) => {
      const message = fraction === null ? busyText : fraction < 1 ? "Downloading Python (10 MB, once)…" : "Starting Python…";
      if (text.textContent !== message) text.textContent = message;
      Object.assign(bar, { value: fraction ?? 0, hidden: fraction === null || fraction === 1 });
    });
    // A quick task shows only its result, so the page does not flicker.
    this.#element.dataset.status = "busy";
    const timer = setTimeout(() => {
      this.#replace("busy", text, bar);
      this.#stopButton.hidden = false;
    }, 200);
    try {
      await task(controller.signal);
    } catch (error) {
      if (!(error instanceof PythonError)) throw error;
      if (this.#controller === controller) this.#showFailure(error);
    } finally {
      clearTimeout(timer);
      stopWatching();
      if (this.#controller === controller) {
        if (document.activeElement === this.#stopButton) this.#startButton.focus();
        this.#stopButton.hidden = true;
      }
    }
  }

  #showFailure({ status, message }) {
    const retry = createElement("button", { type: "button", onclick: () => { this.#startButton.focus(); this.#startButton.click(); } }, "Try again");
    this.#replace(status, createElement("div", { className: "report" }, `${message} `, status === "unavailable" ? retry : ""));
  }

  #replace(status, ...children) {
    this.#element.dataset.status = status;
    this.#element.replaceChildren(...children);
  }
}
