"""How long the workbench takes, in Chromium. Usage: python -m benchmarks.workbench FILE

FILE is an export with the columns Campaign (parts between underscores), Clicks and Cost.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

RECIPE = """steps:
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Theme, Rest]}
  - addfield: {field: CPC, formula: "round({Cost} / {Clicks}, 2)"}
  - select: {where: "{Clicks} > 0"}
"""
KEYSTROKES = "abcdefghi"
PAUSE_MS = 600
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Both are timed in the page, up to the frame after the one in which the change is drawn.
_DRAWN = """(selector) => new Promise((resolve) => {
  const look = () => document.querySelector(selector)
    ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  look();
})"""
_WATCH_OPENING = f"window.opened = ({_DRAWN})('[role=gridcell]')"
_WATCH_EDIT = f"""(name) => void addEventListener("keydown", ({{ timeStamp }}) => {{
  window.edited = ({_DRAWN})(`[role=columnheader][aria-label="${{name}}"]`).then((end) => end - timeStamp);
}}, {{ once: true }})"""


def measure(path: str | Path) -> dict[str, float]:
    """Seconds from the command to its server's answer, from opening the link to the first grid, and for an edit.

    The server reads no rows before the link is opened. An edit is one keystroke in the first of three steps, until
    the grid shows its result; the figure is the median.
    """
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        raise RuntimeError("Chromium is not on the PATH")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        recipe = Path(folder, "recipe.yaml")
        recipe.write_text(RECIPE)
        context = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_context()
        page = context.new_page()
        page.add_init_script(_WATCH_OPENING)
        command = [sys.executable, "-m", "rowmill", "ui", str(path), "--recipe", str(recipe), "--no-browser"]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                link = server.stdout.readline().split()[-1]
                context.request.get(link.replace("/?", "/static/logo.svg?"))
                start = time.perf_counter() - started
                page.goto(link, wait_until="commit")
                first_grid = page.evaluate("window.opened") / 1000
                return {"start": start, "first grid": first_grid, "edit": median(_edits(page))}
            finally:
                server.terminate()


def _edits(page: Page) -> list[float]:
    page.get_by_role("option", name="Split column").click()
    page.get_by_label("New columns 3").click()
    page.keyboard.press("End")
    seconds = []
    for count, key in enumerate(KEYSTROKES, 1):
        page.wait_for_timeout(PAUSE_MS)
        page.evaluate(_WATCH_EDIT, f"Rest{KEYSTROKES[:count]}")
        page.keyboard.press(key)
        seconds.append(page.evaluate("window.edited") / 1000)
    return seconds


if __name__ == "__main__":
    for what, seconds in measure(sys.argv[1]).items():
        print(f"{what}: {seconds:.2f} s")
