"""How soon ``biopitch review`` answers, in headless Chromium, with 10,000 synthetic calls in three hour-long files.

python benchmarks/review.py

Each wait is given in wall time, and as the CPU time of the server and of the browser, which a busy machine
does not stretch. The batch is timed untouched, and again with nine calls in ten already accepted.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import timing  # noqa: F401  (one thread)

# isort: split
import numpy as np
import pandas as pd
import psutil
import soundfile as sf
from playwright.sync_api import Page, sync_playwright

from biopitch.analysis.row import COLUMNS
from biopitch.core.contour import Contour
from biopitch.core.version import __version__
from biopitch.io.fingerprint import fingerprint
from biopitch.lab.corrections.contours import placed
from biopitch.lab.publish import publish
from biopitch.lab.review.regrouping import Change
from biopitch.lab.review.session import Session
from biopitch.results.cache import TRACKED
from biopitch.results.folder import Results
from biopitch.results.run_record import FORMAT, RecordingRecord, RunRecord, TrackSettings
from biopitch.results.writing import archive_rows, saving_in
from biopitch.study.synthetic import voice

RATE, CALL_S, PERIOD_S, FRAMES = 48_000, 0.3, 1.08, 200
CALLS_BY_FILE = (3334, 3333, 3333)
TARGETS_S = {"first call": 2.0, "next call": 0.2, "distant call": 0.2, "saved edit": 0.2}
REPEATS = 8
GO_TO = "(place) => import('./queue.js').then(({ queue, goTo }) => goTo(queue.ids[place]))"
WATCH_FOR_A_CALL = """() => {
    const view = document.getElementById("call-view");
    window.drawn = new Promise((done) => {
        new MutationObserver(() => done()).observe(view, { attributeFilter: ["data-shown"] });
    });
}"""


def write_tracked_folder(out: Path) -> None:
    """Recordings, and what tracking them would leave. Only the editor is timed."""
    random, progress = np.random.default_rng(0), np.linspace(0, 1, FRAMES)
    f0_hz = 3000 * 2 ** (0.3 * np.sin(3 * np.pi * progress))
    sung = 0.1 * voice(np.repeat(f0_hz, round(CALL_S * RATE / FRAMES)), RATE)
    period = np.pad(sung, (0, round(PERIOD_S * RATE) - len(sung)))
    period = (2**15 * (period + random.normal(0, 0.005, len(period)))).astype("i2")
    rows, recordings = [], []
    for hour, n_calls in enumerate(CALLS_BY_FILE):
        path = out.parent / f"hour{hour}.wav"
        with sf.SoundFile(path, "w", RATE, 1) as audio:
            for number in range(n_calls):
                audio.write(period)
                begin_s, name = round(number * PERIOD_S, 4), str(number + 1)
                row = {"file": path.name, "selection": name, "status": "ok", "channel": 1, "time_expansion": 1}
                row |= {"begin_s": begin_s, "end_s": begin_s + CALL_S, "low_hz": 2000, "high_hz": 4500}
                rows.append(row | {"f0_median_hz": 3300, "reliability": random.uniform()})
        recordings.append(RecordingRecord(path.name, str(path), fingerprint=fingerprint(path)))
    table = pd.DataFrame(rows).round(4)
    table[[name for name in COLUMNS if name.endswith(("_per_s", "_db"))]] = 1234.56

    def contour(row: int) -> Contour:
        return placed(rows[row]["begin_s"] + CALL_S * progress, f0_hz)

    sections = archive_rows(TRACKED, table, [], contour, saving_in(out))
    record = RunRecord(FORMAT, __version__, TrackSettings(), tuple(recordings))
    publish(Results.of_sections(out, record, sections), exports=(), page=False)


def accept_most(out: Path) -> None:
    shutil.rmtree(out)
    write_tracked_folder(out)
    session = Session(out, None)
    calls = [call for number, call in enumerate(session.calls.values()) if number % 10]
    session.save("accept", Change([session.batch.accept(call, session.placed[call.file]) for call in calls]))


class Wait(NamedTuple):
    wall_s: float
    server_cpu_s: float
    browser_cpu_s: float


def cpu_seconds() -> dict[tuple[bool, int], float]:
    """By whether a process is the server, and its id. Playwright and the rewriting of tables are left out."""
    used = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            if "run-driver" not in command and "--apply" not in command:
                used["--no-browser" in command, process.pid] = sum(process.cpu_times()[:2])
    return used


def timed(work: Callable[[], object]) -> Wait:
    before, began = cpu_seconds(), time.perf_counter()
    work()
    wall_s = time.perf_counter() - began
    spent_s = {True: 0.0, False: 0.0}
    for (is_server, pid), seconds in cpu_seconds().items():
        spent_s[is_server] += seconds - before.get((is_server, pid), 0)
    return Wait(wall_s, spent_s[True], spent_s[False])


def until_shown(page: Page, action: Callable[[], object]) -> Wait:
    """Time an action until another call is drawn, or the same one after its edit was saved."""
    page.wait_for_timeout(300)  # as a person looks at a call
    page.wait_for_selector("#call-view:not([data-too-soon])")
    page.evaluate(WATCH_FOR_A_CALL)
    return timed(lambda: (action(), page.evaluate("window.drawn")))


def time_editor(page: Page, out: Path) -> dict[str, list[Wait]]:
    servers = []

    def start() -> None:
        command = [str(Path(sys.executable).with_name("biopitch")), "review", str(out), "--no-browser"]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
        page.goto(servers[0].stdout.readline().strip())
        page.wait_for_selector("#call-view[data-shown]")

    try:
        waits = {"first call": [timed(start)], "next call": [], "distant call": [], "saved edit": []}
        for _ in range(REPEATS):
            waits["next call"].append(until_shown(page, lambda: page.keyboard.press("a")))
        for repeat in range(REPEATS):
            waits["distant call"].append(until_shown(page, partial(page.evaluate, GO_TO, 1000 * (repeat + 1))))
            waits["saved edit"].append(until_shown(page, lambda: page.keyboard.press("ArrowDown")))
    finally:
        page.goto("about:blank")
        for child in psutil.Process(servers[0].pid).children():
            child.kill()
        servers[0].kill()
        servers[0].wait()
    return waits


def report(title: str, waits: dict[str, list[Wait]]) -> None:
    print(title)
    for name, times in waits.items():
        wait = Wait(*map(statistics.median, zip(*times, strict=True)))
        cpu = f"CPU s: server {wait.server_cpu_s:.3f}, browser {wait.browser_cpu_s:.3f}"
        print(f"  {name:13} {wait.wall_s:6.3f} s, {wait.wall_s / TARGETS_S[name]:.2f} of its target; {cpu}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch) / "out"
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(120_000)
        write_tracked_folder(folder)  # meanwhile the browser finishes starting
        report("Untouched", time_editor(tab, folder))
        accept_most(folder)
        report("With 9,000 calls accepted", time_editor(tab, folder))
