"""One open page: it passes actions to the bench, and is sent the panels that have changed."""

import inspect
import json
from typing import Any

from nicegui import ui
from nicegui.events import GenericEventArguments

from rowmill.workbench.actions import Actions
from rowmill.workbench.bench import Bench
from rowmill.workbench.running import as_error
from rowmill.workbench.screen import error_as_data

# These only ask; the tables stay as they are.
_QUESTIONS = ("example_values", "try_examples", "cancel")
_THEMES: dict[bool, Any] = {False: "githubLight", True: "githubDark"}


class Workbench(ui.element, component="static/root.js"):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._actions = bench, Actions(bench)
        self._sent: dict[str, Any] = {}
        self._editor: ui.codemirror | None = None
        self._following = False
        self._marks: dict[int, str] = {}
        self._dark = False
        self.on("act", self._act).on("dark", self._follow_system)
        bench.pages.append(self._show)
        self.client.on_delete(lambda: bench.pages.remove(self._show))
        bench.refresh()
        self._sent = bench.parts
        # As text, which NiceGUI passes on without walking through it.
        self.props["first"] = json.dumps(self._sent)

    def _show(self) -> None:
        parts = self._bench.parts
        changed = {name: part for name, part in parts.items() if name not in self._sent or part != self._sent[name]}
        if changed and self._sent:
            self._sent = parts
            self.run_method("show", changed)
        if self._bench.session.shows_text:
            self._show_text()

    def _show_text(self) -> None:
        session, screen = self._bench.session, self._bench.screen
        if self._editor is None:
            with self:
                self._editor = ui.codemirror(session.text, language="YAML", indent="  ", line_wrapping=True)
            self._editor.on_value_change(self._typed)
            self._editor.theme = _THEMES[self._dark]
        elif self._editor.value != session.text:
            self._following = True
            self._editor.value = session.text
            self._following, self._marks = False, {}
        if screen and screen.moment.text == session.text and (marks := screen.marked_lines()) != self._marks:
            self._marks, lines = marks, session.text.count("\n") + 1
            self._editor.decorations = [{"kind": "line", "line": min(at, lines), "class": marks[at]} for at in marks]

    def _follow_system(self, event: GenericEventArguments) -> None:
        self._dark = bool(event.args)
        if self._editor:
            self._editor.theme = _THEMES[self._dark]

    def _typed(self) -> None:
        if self._editor and not self._following:
            self._bench.session.type_text(self._editor.value)
            self._bench.refresh()

    async def _act(self, event: GenericEventArguments) -> None:
        number, name, arguments = event.args
        reply: dict[str, Any] = {}
        try:
            result = getattr(self._actions, name.lstrip("_"))(*arguments)
            reply["result"] = await result if inspect.isawaitable(result) else result
        except Exception as failure:
            reply["error"] = error_as_data(as_error(failure), self._bench.session.places)
        if name not in _QUESTIONS:
            self._bench.refresh()
        self.run_method("answer", number, reply)
