"""The web client in headless Chromium. Set SCREENSHOTS to a folder to keep pictures of it."""

import base64
import os
import re
import shutil
import unittest
from pathlib import Path

from harness import SAMPLES, TOKEN, Harness
from PIL import Image
from playwright.sync_api import expect, sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
ANSWER = """The test fails because the planner can no longer use **Mill Bridge**.

1. The photo shows a sign that reads *Bridge closed*.
2. `route::crosses_river` expects 14 minutes by the bridge, and gets 47 by the ferry.

```rust
let map = Map::load("fixtures/river.json").without_closures();
```
"""
HAND_OVER = """([type, name, data]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
  const init = { bubbles: true, cancelable: true, dataTransfer: transfer };
  document.body.dispatchEvent(new DragEvent(type, init));
}"""
COPY = """async (data) => {
  const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
  const blob = new Blob([bytes], { type: "image/png" });
  await navigator.clipboard.write([new ClipboardItem({ "image/png": blob })]);
}"""


def encoded(name: str) -> str:
    return base64.b64encode((SAMPLES / name).read_bytes()).decode()


class WebClient(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        chromium = cls.enterClassContext(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        cls.browser = cls.enterClassContext(browser)
        expect.set_options(timeout=20_000)

    def setUp(self) -> None:
        self.harness = self.enterContext(Harness())
        self.url = self.harness.listen(self.harness.binary, "serve")[1]
        context = self.browser.new_context(
            viewport={"width": 1100, "height": 760},
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.page = self.enterContext(context).new_page()
        self.faults: list[str] = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self.note_outside_request)
        self.page.goto(f"{self.url}/#token={TOKEN}")
        self.text = self.page.get_by_role("textbox", name="Prompt")
        self.cards = self.page.locator(".card")
        expect(self.page.get_by_label("Model")).to_have_value("anthropic/vision")

    def tearDown(self) -> None:
        self.assertEqual(self.faults, [])

    def note_outside_request(self, request) -> None:
        if not request.url.startswith((self.url, "blob:", "data:")):
            self.faults.append(request.url)

    def attach(self, *files) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Attach file").click()
        chooser.value.set_files(list(files))

    def send(self, words: str, answer: str, held: bool = False) -> None:
        self.harness.script({"text": answer, "held": held})
        self.text.fill(words)
        self.text.press("Enter")
        expect(self.page.locator(".answer").last).to_contain_text(answer[:12])

    def keep_picture(self, name: str) -> None:
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{name}.png")

    def test_attach_paste_and_drop_reach_the_model_and_survive_a_reload(self) -> None:
        self.attach(SAMPLES / "photo.jpg")
        expect(self.cards).to_contain_text("3024×4032 → 1500×2000")
        self.cards.get_by_title("See what the model will see").click()
        previewed = self.page.locator("#viewer img").get_attribute("src")
        self.page.keyboard.press("Escape")
        self.page.evaluate(COPY, encoded("screenshot.png"))
        self.text.press("Control+v")
        expect(self.cards).to_have_count(2)
        self.page.evaluate(HAND_OVER, ["drop", "notes.txt", encoded("notes.txt")])
        self.send("Why does the river test fail?", ANSWER)
        expect(self.cards).to_have_count(0)

        [request] = self.harness.take()
        self.assertEqual(request["images"][0], base64.b64decode(previewed.split(",")[1]))
        self.assertEqual(len(request["images"]), 2)
        self.assertNotIn(b"Sample Camera", request["images"][0])
        self.assertIn("Route planner, field notes", request["text"])

        self.page.reload()
        expect(self.page.locator(".answer strong")).to_have_text("Mill Bridge")
        expect(self.page.locator(".prompt img").first).to_have_js_property("naturalWidth", 1500)
        self.attach(SAMPLES / "screenshot.png", SAMPLES / "notes.txt")
        expect(self.cards.first).to_contain_text("tokens")
        self.text.fill("Is it the same failure as this one?")
        self.keep_picture("web")
        self.page.emulate_media(color_scheme="dark")
        self.page.set_viewport_size({"width": 390, "height": 780})
        self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 390)
        self.keep_picture("phone")

    def test_a_refusal_keeps_the_draft(self) -> None:
        cut = (SAMPLES / "screenshot.png").read_bytes()[:9000]
        self.attach({"name": "cut.png", "mimeType": "image/png", "buffer": cut})
        expect(self.cards).to_contain_text("image is corrupt")
        self.text.fill("Keep me")
        self.text.press("Enter")
        expect(self.page.get_by_role("alert")).to_contain_text("remove that attachment")
        self.keep_picture("refusal")
        self.page.get_by_label("Remove cut.png").click()

        with (huge := self.harness.home / "huge.log").open("wb") as file:
            file.truncate((256 << 20) + 1)
        self.attach(huge)
        expect(self.cards).to_contain_text("exceeding the 268435456-byte limit")
        self.page.get_by_label("Remove huge.log").click()
        self.attach(SAMPLES / "photo.jpg")
        self.page.get_by_label("Model").select_option("anthropic/blind")
        expect(self.page.locator("#warning")).to_have_text("This model does not take images.")
        self.text.press("Enter")
        expect(self.page.get_by_role("alert")).to_contain_text("does not take images")
        expect(self.page.get_by_role("alert")).to_contain_text("image input in the menu above")
        expect(self.text).to_have_value("Keep me")
        expect(self.cards).to_have_count(1)
        self.assertEqual(self.harness.take(), [])

    def test_mentions_complete_by_keyboard(self) -> None:
        (self.harness.project / "my notes.md").write_text("inside")
        self.text.press_sequentially("See @myno")
        expect(self.page.get_by_role("option", name="my notes.md")).to_be_visible()
        self.text.press("Tab")
        expect(self.text).to_have_value('See @"my notes.md" ')
        self.send(self.text.input_value(), "Read.")
        self.assertIn("inside", self.harness.take()[0]["text"])

    def test_enter_never_takes_a_row_found_for_an_earlier_word(self) -> None:
        for name in ("one", "two"):
            (self.harness.project / f"{name}.md").write_text(f"inside {name}")
        self.text.fill("See @on")
        expect(self.page.get_by_role("option", name="one.md")).to_be_visible()
        held = []
        self.page.route("**/file?*", lambda route: held.append(route))
        self.send("See @two.md", "Read.")
        self.assertIn("inside two", self.harness.take()[0]["text"])
        expect(self.page.get_by_role("listbox")).to_be_hidden()
        [search] = held
        search.abort()

    def test_queue_steer_and_stop(self) -> None:
        self.send("First", "Thinking", held=True)
        for words, button in [("Later", "Queue"), ("Now", "Steer")]:
            self.text.fill(words)
            self.page.get_by_role("button", name=button, exact=True).click()
            expect(self.page.locator("#pending")).to_contain_text(words)
        self.page.get_by_role("button", name="Cancel").first.click()
        expect(self.page.locator("#pending li")).to_have_count(1)
        self.page.get_by_role("button", name="Stop").click()
        expect(self.page.locator(".answer")).to_have_text(["Thinking", "ok"])
        expect(self.page.get_by_role("button", name="Stop")).to_be_hidden()
        self.assertEqual(self.harness.take()[-1]["text"], "First\nThinking\nNow\n")

    def test_a_reload_keeps_errors_stop_marks_and_the_running_answer(self) -> None:
        self.harness.script({"status": 402, "error": {"message": "Out of credit"}})
        self.text.fill("First")
        self.text.press("Enter")
        problem = self.page.locator("#conversation .problem")
        expect(problem).to_contain_text("Out of credit")
        self.send("Second", "Halfway", held=True)
        self.page.get_by_role("button", name="Stop").click()
        expect(self.page.get_by_text("Stopped.")).to_be_visible()
        self.send("Third", "Still going", held=True)
        expect(self.page.locator("#title")).to_have_text("First")

        self.page.reload()
        expect(problem).to_contain_text("Out of credit")
        expect(self.page.get_by_text("Stopped.")).to_be_visible()
        expect(self.page.locator(".answer")).to_have_text(["Halfway", "Still going"])
        expect(self.page.get_by_role("button", name="Stop")).to_be_visible()

    def test_it_shows_a_turn_of_another_process_and_a_deletion(self) -> None:
        self.send("First", "Here")
        session = self.page.url.split("#")[1]
        self.harness.script({"text": "Elsewhere"})
        self.harness.attache("run", "-s", session, "Second")
        expect(self.page.locator(".answer")).to_have_text(["Here", "Elsewhere"])
        self.harness.http.delete(f"{self.url}/api/session/{session}").raise_for_status()
        expect(self.page.locator("#error")).to_contain_text(session)

    def test_text_stays_text(self) -> None:
        markup = "<img src=x onerror=alert(1)>"
        self.attach({"name": f"{markup}.txt", "mimeType": "text/plain", "buffer": b"x"})
        remote = f"![cat]({self.harness.provider}/cat.png) [run](javascript:alert(1))"
        self.send(markup, f"Here you are: {markup} {remote}")
        expect(self.page.locator(".answer a")).to_have_text(["cat"])
        expect(self.page.locator(".answer")).to_contain_text(markup)
        expect(self.page.locator("main img, #sessions img")).to_have_count(0)

    def test_it_asks_for_a_token_and_can_be_installed(self) -> None:
        self.page.evaluate("localStorage.clear()")
        self.page.reload()
        self.page.get_by_label("Token", exact=True).fill(TOKEN)
        self.page.keyboard.press("Enter")
        self.send("Hello", "Signed in.")
        devtools = self.page.context.new_cdp_session(self.page)
        errors = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
        self.assertLessEqual({error["errorId"] for error in errors}, {"in-incognito"})
        self.assertEqual(devtools.send("Page.getAppManifest")["errors"], [])

    def scan(self) -> Path:
        pages = [Image.effect_noise((300, 200), 60).convert("RGB") for _ in range(2)]
        file = self.harness.home / "scan.pdf"
        pages[0].save(file, save_all=True, append_images=pages[1:])
        return file

    def test_a_document_and_a_long_log_arrive_as_their_cards_say(self) -> None:
        log = "postgres://app:q7Rv2mXw9Lk4@db.internal/weather\n" + "step\n" * 5000 + "the end\n"
        self.attach(self.scan())
        self.page.evaluate(HAND_OVER, ["drop", "ci.log", base64.b64encode(log.encode()).decode()])
        expect(self.cards.first).to_contain_text(re.compile("PDF · .* · 2 pictures"))
        expect(self.cards.last).to_contain_text("masked")
        self.keep_picture("documents")
        self.cards.last.get_by_title("See what the model will see").click()
        shown = self.page.locator("#viewer pre").first.text_content()
        self.page.keyboard.press("Escape")
        self.send("Read them", "Two pages.")
        [request] = self.harness.take()
        self.assertEqual(len(request["images"]), 2)
        self.assertIn("the end", shown)
        self.assertIn(shown, request["text"])
        self.assertNotIn("q7Rv2mXw9Lk4", request["text"])

        self.page.reload()
        items = self.page.locator(".prompt .attached")
        expect(items).to_have_count(2)
        expect(self.page.locator(".aside", has_text="masked")).to_be_visible()
        self.keep_picture("documents-sent")
        items.first.click()
        expect(self.page.locator("#viewer img")).to_have_count(2)

    def test_a_card_asks_for_the_encoding(self) -> None:
        self.attach({"name": "menu.csv", "mimeType": "text/csv", "buffer": "café".encode("cp1252")})
        self.page.get_by_label("Encoding").select_option("windows-1252")
        self.send("Read it", "A menu.")
        self.assertIn("café", self.harness.take()[0]["text"])

    def test_with_conversion_off_one_click_converts_a_document(self) -> None:
        self.harness.configure(attachment={"convert": False})
        self.url = self.harness.listen(self.harness.binary, "serve")[1]
        self.page.goto(f"{self.url}/#token={TOKEN}")
        self.attach(self.scan())
        expect(self.cards).to_contain_text("a PDF document")
        self.page.get_by_role("button", name="Convert").click()
        self.send("Read it", "Two pages.")
        self.assertEqual(len(self.harness.take()[0]["images"]), 2)
