from playwright.sync_api import expect


class Editor:
    """Drives the review page as a person does. Places are fractions of the image, wherever it is on screen."""

    def __init__(self, page):
        self.page = page
        self.rows = page.locator(".mark-list li:has(.pick)")
        self.focused = page.locator(".mark-list [aria-current] .name")
        self.saved = page.locator("[data-part=saved]")
        expect(page.locator("review-editor")).to_have_attribute("data-state", "open")
        expect(page.locator("review-editor")).to_have_attribute("data-complete", "")

    def shows(self, name):
        expect(self.page.locator("[data-part=name]")).to_have_text(name)
        self.settle()

    def settle(self):
        """Just after it has moved on, the editor takes another submission for a bounce."""
        expect(self.page.locator("[data-action=submit]")).to_be_enabled()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def label(self, text):
        self.page.keyboard.type(text)
        self.press("Enter")

    @property
    def picture(self):
        return self.page.locator(".stage img").bounding_box()

    def at(self, x, y):
        picture = self.picture
        return picture["x"] + x * picture["width"], picture["y"] + y * picture["height"]

    def click(self, *places):
        for place in places:
            self.page.mouse.click(*self.at(*place))

    def drag(self, start, end, steps=4):
        start, end = self.at(*start), self.at(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=steps)
        self.page.mouse.up()

    def zoom_in(self, place):
        before = self.picture["width"]
        self.page.mouse.move(*self.at(*place))
        self.page.mouse.wheel(0, -300)
        expect(self.page.locator(".stage img")).not_to_have_css("width", f"{before:g}px")
        assert self.picture["width"] > before * 2

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel")

    def wait_until_saved(self):
        expect(self.saved).to_have_text("✓ Saved")

    def submit(self):
        self.page.locator("[data-action=submit]").click()
        self.wait_until_saved()
