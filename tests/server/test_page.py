"""The pages at `/` and `/docs`, in Chromium."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from servers import running_server
from udserve.store.catalogue import BUNDLED_MODEL

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
MARKUP = "@it isn't <img src=x onerror=alert(1)> & $(true) `true` \\n."
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, server):
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    faults, urls = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.url)
    yield page
    page.close()
    assert not faults
    assert all(
        url.startswith(("http://127.0.0.1:", "blob:http://127.0.0.1:", "data:")) for url in urls
    )


def parse(page, text):
    submit(page, text)
    expect(page.locator("#status")).to_contain_text(", by ")


def submit(page, text):
    page.fill("#text", text)
    page.click("#parse")


def download(page, label):
    with page.expect_download() as started:
        page.get_by_text(label).first.click()
    return started.value.path().read_text()


def positions(page):
    return [
        float(form.get_attribute("x"))
        for form in page.locator("section").first.locator(".form").all()
    ]


def test_markup_stays_text_in_the_tree_the_downloads_and_the_command(page, english):
    parse(page, MARKUP)
    sentences = list(english(MARKUP))
    forms = [form for sentence in sentences for form in sentence.forms]
    assert page.locator(".form").all_text_contents() == forms
    assert page.locator("tr:not(.token) td:nth-child(2)").all_text_contents() == forms
    assert page.locator("img").count() == 0
    drawn = ElementTree.fromstring(download(page, "Download SVG"))
    assert {*sentences[0].forms, *sentences[0].deprels} <= set(drawn.itertext())
    expected = "".join(english.format(MARKUP))
    assert download(page, "Download CoNLL-U") == expected
    page.click("#copy")
    expect(page.locator("#status")).to_have_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert subprocess.check_output(["sh", "-c", command], text=True) == expected


def test_a_model_is_found_by_its_language_and_kept_on_going_back(page):
    expect(page.locator("#model option:checked")).to_have_text("English (en_ewt)")
    expect(page.locator("option[value=tr_imst]")).to_have_text("Turkish (tr_imst), non-commercial")
    page.fill("#search", "klingon")
    submit(page, "Hola.")
    expect(page.locator("#status")).to_contain_text("No model")
    page.fill("#search", "span")
    expect(page.locator("#model option")).to_have_count(2)
    parse(page, "Hola.")
    expect(page.locator("#status")).to_have_text("1 sentence, by Spanish (es_gsd)")
    page.fill("#search", "")
    page.click("text=API reference")
    page.go_back()
    expect(page.locator("#model")).to_have_value("es_gsd")


def test_a_token_is_shown_as_written_beside_its_words(page):
    page.select_option("#model", "es_gsd")
    parse(page, "La puerta del colegio.")
    assert page.locator("svg .token").all_text_contents() == ["del"]
    assert page.locator("tr.token td").all_text_contents() == ["3-4", "del"]
    assert page.locator(".form").all_text_contents()[2:4] == ["de", "el"]


def test_a_request_can_be_cancelled_and_a_later_one_replaces_it(page):
    held = []
    page.route("**/process?*", lambda route: held.append(route), times=2)
    with page.expect_event("requestfailed"):
        with page.expect_request("**/process?*"):
            submit(page, "The first.")
        page.click("#cancel")
    expect(page.locator("#status")).to_have_text("Cancelled.")
    with page.expect_event("requestfailed"):
        with page.expect_request("**/process?*"):
            submit(page, "The second.")
        parse(page, "The third.")
    assert page.locator("h2").all_text_contents() == ["The third."]
    expect(page.locator("#cancel")).to_be_hidden()


def test_a_failure_says_what_to_do_and_leaves_no_old_trees(page):
    parse(page, "Dogs bark.")
    submit(page, "  \n ")
    expect(page.locator("#status")).to_have_text("There is no text to parse.")
    expect(page.locator("#download")).to_be_disabled()
    parse(page, "Dogs bark.")
    page.context.set_offline(True)
    submit(page, "Cats purr.")
    expect(page.locator("#status")).to_contain_text("Check that it is running")
    assert page.locator("section").count() == 0


def test_a_long_command_stays_small_and_goes_away(page):
    page.fill("#text", "Dogs bark.\n" * 300)
    for dismissal in ("#close", "#parse"):
        page.click("#copy")
        expect(page.locator("#command")).to_be_visible()
        assert page.locator("#command").bounding_box()["height"] < 300
        page.click(dismissal)
        expect(page.locator("#command")).to_be_hidden()


def test_right_to_left_text_runs_from_the_right(page):
    parse(page, "Dan רץ (בגן) הגדול")
    assert positions(page) == sorted(positions(page), reverse=True) != sorted(positions(page))
    expect(page.locator("h2").first).to_have_attribute("dir", "rtl")
    drawn = ElementTree.fromstring(download(page, "Download SVG"))
    directions = {each.text: each.get("direction") for each in drawn}
    assert (directions["Dan"], directions["("]) == ("ltr", "rtl")
    assert drawn[0].attrib == {"fill": "white"} | {k: drawn.get(k) for k in ("width", "height")}


def test_a_long_sentence_scrolls_or_fits_and_many_come_in_parts(page):
    parse(page, "and the wheel turned " * 60 + "\n\nHi." * 30)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tree, window = page.locator("svg").first, page.viewport_size["width"]
    assert tree.bounding_box()["width"] > window
    page.check("#fit")
    assert tree.bounding_box()["width"] < window
    assert page.locator("section").count() == 25
    page.click("#more")
    assert page.locator("section").count() > 30
    expect(page.locator("section:focus .number")).to_have_text("26")


def test_on_a_phone_the_heading_is_wide_and_the_forms_stay_in_view(page):
    page.set_viewport_size({"width": 360, "height": 700})
    parse(page, "The old harbour pilot waited for the fog to lift.")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("h2").bounding_box()["width"] > 280
    assert (
        page.locator(".table").evaluate("table => (table.scrollLeft = 999, table.scrollLeft)") > 80
    )
    assert page.locator("td:nth-child(2)").first.bounding_box()["x"] >= 0


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """It has a large model that is not built."""
    folder = tmp_path_factory.mktemp("locked")
    (folder / "en_ewt-large").mkdir()
    shutil.copy(BUNDLED_MODEL.with_name("en_ewt-large") / "manifest.json", folder / "en_ewt-large")
    with running_server(folder, api_key="сезам", models=folder) as server:
        yield server


def test_it_detects_the_language_and_names_the_model(page):
    page.select_option("#model", label="Detect the language")
    page.fill("#text", "Les enfants jouent dans le jardin.")
    page.click("#parse")
    expect(page.locator("#status")).to_have_text("1 sentence, by French (fr_sequoia)")


def test_it_asks_for_the_key_and_then_lists_the_models(page, locked):
    page.goto(locked.url)
    expect(page.locator("#status")).to_contain_text("needs an API key")
    page.fill("#key", "пароль")
    page.press("#key", "Enter")
    expect(page.locator("#status")).to_contain_text("refused that API key")
    page.fill("#key", "сезам")
    page.press("#key", "Enter")
    expect(page.locator("option:disabled")).to_contain_text("udserve install en_ewt-large")
    parse(page, "Dogs bark.")


def try_out(page, method):
    operation = page.locator(f".opblock-{method}", has=page.locator("[data-path='/process']"))
    operation.locator(".opblock-summary-control").click()
    operation.get_by_text("Try it out").click()
    expect(operation.locator("tr[data-param-name=output]")).to_contain_text("matxin")
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text("nsubj")


@pytest.mark.parametrize("method", ["get", "post"])
def test_the_examples_of_the_reference_work(page, method):
    page.click("text=API reference")
    try_out(page, method)


def test_the_reference_takes_the_key(page, tmp_path):
    with running_server(tmp_path, api_key="sesame") as server:
        page.goto(f"{server.url}/docs")
        page.locator(".auth-wrapper .authorize").click()
        page.locator(".auth-container input").fill("sesame")
        page.locator(".auth-container .authorize").click()
        page.get_by_role("button", name="Close").last.click()
        try_out(page, "post")
