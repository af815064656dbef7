// CodeMirror, set up for Python. The colors of its tok-* classes are in styles/code.css.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { createElement } from "./dom.js";

const KEY_HELP = "Shift+Enter runs the code. Tab indents; press Esc and then Tab to leave the editor.";
// Marks a change that the reader did not type.
const external = Annotation.define();

export function replaceTextarea(textarea, onEdit, onSubmit) {
  const submitKeys = ["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run: () => (onSubmit(), true) }));
  const view = new EditorView({
    doc: textarea.value,
    selection: { anchor: textarea.selectionStart, head: textarea.selectionEnd },
    extensions: [
      keymap.of([...submitKeys, indentWithTab, ...defaultKeymap, ...historyKeymap]),
      pythonLanguage, syntaxHighlighting(classHighlighter), indentUnit.of("    "), indentOnInput(),
      lineNumbers(), history(), bracketMatching(), highlightSpecialChars(), EditorView.lineWrapping,
      // Code that is copied from a web page or another editor is indented with other characters.
      EditorView.clipboardInputFilter.of((text) => text.replace(/^[ \t\u00a0]+/gm, (x) => x.replaceAll("\t", "    ")).replaceAll("\u00a0", " ")),
      EditorView.contentAttributes.of({ "aria-label": textarea.ariaLabel, "aria-description": KEY_HELP }),
      EditorView.updateListener.of(({ transactions }) => {
        if (transactions.some((x) => x.docChanged && !x.annotation(external))) onEdit();
      }),
    ],
  });
  const hadFocus = document.activeElement === textarea;
  textarea.replaceWith(view.dom, createElement("p", { className: "key-help", ariaHidden: "true" }, KEY_HELP));
  if (hadFocus) view.focus();
  return {
    getValue: () => view.state.doc.toString(),
    setValue: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations: external.of(true) }),
  };
}
