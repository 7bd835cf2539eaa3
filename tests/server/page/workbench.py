"""The page, in the terms that its tests use."""

from playwright.sync_api import expect


class Workbench:
    def __init__(self, page):
        self.page = page
        self.rows, self.messages = page.locator(".row"), page.locator("#messages")

    def box(self, number):
        return self.page.get_by_label(f"Translation {number}", exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def type(self, *lines):
        """Put a text in the source box, and wait for its translation."""
        self.page.fill("#text", "\n".join(lines))
        expect(self.page.locator(".source")).to_have_text(list(lines))
        expect(self.page.locator("#summary")).not_to_contain_text("to translate")

    def confirm(self, number, text):
        self.box(number).fill(text)
        self.box(number).press("Enter")
        expect(self.rows.nth(number - 1).locator(".status")).to_have_text("Confirmed")

    def open(self, files):
        """Choose files, given as names and contents."""
        listed = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        expect(self.page.locator("main")).to_be_visible()
        self.page.set_input_files("#file", listed)

    def download(self):
        """The name and the bytes of what Download gives."""
        with self.page.expect_download() as download:
            self.button("Download").click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def hold(self, call):
        """Keep this call from the server. The list returned gets each request that waits."""
        held = []
        self.page.route(f"**/page/{call}", lambda route: held.append(route))
        return held

    def wait_for(self, held):
        for _ in range(600):
            if held:
                return held.pop(0)
            self.page.wait_for_timeout(50)
        raise TimeoutError("the page made no such call")
