"""A person at one tab of the editor, in headless Chromium."""

from playwright.sync_api import expect

from biopitch.lab.review.session import revision

PATIENCE_MS = 90_000  # for a busy machine; nothing here waits unless it must
expect.set_options(timeout=PATIENCE_MS)


class Reviewer:
    """A person at one tab."""

    def __init__(self, page, editor):
        self.page, self.editor, self.view = page, editor, "call"
        self.start()

    def start(self):
        self.page.goto(self.editor.address)
        self.page.wait_for_selector("#call-view[data-shown]")
        self.page.select_option("#order", "time")
        self.page.click(".row[data-id='0']")
        self.sees(0)

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("#call-view[data-shown]")

    def sees_sheet(self, n_tiles):
        expect(self.page.locator("#sheet-view:not([data-too-soon]) .tile[data-is-shown]")).to_have_count(n_tiles)

    def opens_recording(self):
        self.press("w")
        self.view = "recording"
        self.page.wait_for_selector("#recording-view[data-shown='a.wav']")

    def is_told(self, text):
        expect(self.page.locator("#toast")).to_contain_text(text)

    def sees(self, call):
        """Wait until a call is on the screen as the server now has it."""
        self.page.wait_for_selector("#saving:not([data-state=saving])", state="attached")
        shown = f"{call} {revision(self.editor.session.calls[str(call)])}".strip()
        self.page.wait_for_selector(f"#call-view[data-shown='{shown}']:not([data-too-soon])")

    def open(self, call):
        self.page.click(f".row[data-id='{call}']")
        self.sees(call)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def saved(self):
        self.page.wait_for_selector("#saving[data-state=saved]")

    def on_plot(self, script, argument=None):
        opening = f"const {{ plot }} = await import('./{self.view}-view.js');"
        return self.page.evaluate(f"async (given) => {{ {opening} {script} }}", argument)

    def pixel(self, time_s, hz):
        script = "const { left, top } = plot.canvas.getBoundingClientRect();"
        return self.on_plot(script + "return [left + plot.x(given[0]), top + plot.y(given[1])]", [time_s, hz])

    def click(self, time_s, hz):
        self.page.mouse.click(*self.pixel(time_s, hz))

    def point(self, time_s, hz):
        self.page.mouse.move(*self.pixel(time_s, hz))

    def begin_drag(self, start, *points):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        for point in points:
            self.page.mouse.move(*self.pixel(*point), steps=2)

    def drag(self, start, *points):
        self.begin_drag(start, *points)
        self.page.mouse.up()

    def colour_at(self, time_s, hz):
        pixel = "plot.canvas.getContext('2d').getImageData(plot.x(given[0]), plot.y(given[1]), 1, 1)"
        return self.on_plot(f"plot.draw(); return [...{pixel}.data]", [time_s, hz])[:3]

    def queue(self):
        return self.page.eval_on_selector_all(".row", "rows => rows.map((row) => row.dataset.id)")
