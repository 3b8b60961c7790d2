// The recipe's text, in the CodeMirror that NiceGUI brings. It loads when the pane is first opened.
// Like a form, it sends its whole text and ignores the echo, so that no keystroke can be lost on the way.
import { act, pageId, store } from "/static/store.js";

export const Editor = {
  template: `<div class="editor" />`,
  computed: {
    source: () => store.source,
  },
  watch: {
    source(source, old) {
      if (source && this.view)
        this.follow(source.edition !== old?.edition || (source.author && source.author !== pageId));
    },
  },
  async mounted() {
    const CM = await import("nicegui-codemirror");
    const yaml = await CM.languages.find(({ name }) => name === "YAML").load();
    const [colours, dark] = [new CM.Compartment(), matchMedia("(prefers-color-scheme: dark)")];
    const theme = () => (dark.matches ? CM.themes.githubDark : CM.themes.githubLight);
    const setMarks = CM.StateEffect.define();
    const marks = CM.StateField.define({
      create: () => CM.Decoration.none,
      update: (shown, change) =>
        change.effects.find((effect) => effect.is(setMarks))?.value ?? shown.map(change.changes),
      provide: (field) => CM.EditorView.decorations.from(field),
    });
    const send = ({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((change) => change.annotation(CM.Transaction.remote))) {
        act("type_text", state.doc.toString(), pageId);
      }
    };
    const view = new CM.EditorView({
      parent: this.$el,
      extensions: [
        CM.basicSetup,
        yaml,
        marks,
        colours.of(theme()),
        CM.EditorView.lineWrapping,
        CM.EditorView.updateListener.of(send),
        CM.EditorView.contentAttributes.of({ "aria-label": "The recipe as YAML" }),
      ],
    });
    dark.onchange = () => view.dispatch({ effects: colours.reconfigure(theme()) });
    this.view = view;
    this.follow = (changedElsewhere) => {
      const { text, lines } = this.source;
      if (changedElsewhere) {
        const annotations = [CM.Transaction.remote.of(true), CM.Transaction.addToHistory.of(false)];
        view.dispatch({ changes: difference(view.state.doc.toString(), text), annotations });
      }
      const { doc } = view.state;
      const ranges = lines.map(([line, kind]) =>
        CM.Decoration.line({ class: kind }).range(doc.line(Math.min(line, doc.lines)).from),
      );
      const reveal = ranges.length && !view.hasFocus ? [CM.EditorView.scrollIntoView(ranges[0].from)] : [];
      view.dispatch({ effects: [setMarks.of(CM.Decoration.set(ranges, true)), ...reveal] });
    };
    if (this.source) this.follow(true);
  },
  beforeUnmount() {
    this.view?.destroy();
  },
};

// Replacing only what differs keeps the caret and the scroll position.
function difference(old, text) {
  let [start, tail] = [0, 0];
  const shortest = Math.min(old.length, text.length);
  while (start < shortest && old[start] === text[start]) start++;
  while (tail < shortest - start && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from: start, to: old.length - tail, insert: text.slice(start, text.length - tail) };
}
