"""One open page: it passes actions to the bench, and is sent the panels that have changed."""

import inspect
import json
from typing import Any

import nicegui.elements.codemirror  # noqa: F401  (makes its script available to static/editor.js)
from nicegui import ui
from nicegui.events import GenericEventArguments

from rowmill.workbench.actions import QUESTIONS, Actions
from rowmill.workbench.bench import Bench
from rowmill.workbench.running import as_error
from rowmill.workbench.screen import error_as_data


class Workbench(ui.element, component="static/root.js"):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._actions = bench, Actions(bench)
        self.on("act", self._act)
        bench.refresh()
        self._sent = bench.parts
        # As text, which NiceGUI passes on without walking through it.
        self.props["first"] = json.dumps(self._sent)
        bench.pages.append(self._show)
        self.client.on_delete(lambda: bench.pages.remove(self._show))

    def _show(self) -> None:
        parts, sent = self._bench.parts, self._sent
        if changed := {name: part for name, part in parts.items() if name not in sent or part != sent[name]}:
            self._sent = parts
            self.run_method("show", changed)

    async def _act(self, event: GenericEventArguments) -> None:
        number, name, arguments = event.args
        reply: dict[str, Any] = {}
        try:
            result = getattr(self._actions, name.lstrip("_"))(*arguments)
            reply["result"] = await result if inspect.isawaitable(result) else result
        except Exception as failure:
            reply["error"] = error_as_data(as_error(failure), self._bench.session.places)
        if name not in QUESTIONS:
            self._bench.refresh()
        self.run_method("answer", number, reply)
