"""The report as it is seen: on a desk, on a phone and on paper."""

import base64
import io
import re
import shutil

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from pytest import approx

BROWSERS = "chromium", "chromium-browser", "google-chrome", "chrome", "msedge"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def report(site, tmp_path_factory):
    return site.report(tmp_path_factory.mktemp("report"), site.weekly(label=site.hostile))


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("no Chromium, Chrome or Edge on the PATH")
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


def block_pixels(encoded, part=np.s_[:]):
    """Rows and columns. The ground is never greener or bluer than it is red, as blocks are."""
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))), int)[part]
    return np.argwhere(pixels[..., 1:3].max(axis=2) > pixels[..., 0] + 20)


def blocks(page):
    drawn = "done => requestAnimationFrame(() => done(canvas.toDataURL()))"
    return block_pixels(page.evaluate(f"new Promise({drawn})").partition(",")[2])


def test_without_opengl_the_report_is_whole_and_says_what_to_install(site, tmp_path, no_gl):
    runs = site.runs()
    report = site.report(tmp_path / "out", {s: runs[s] for s in ("invert", "runout")})
    assert "apt install libosmesa6" in site.words(report)
    pictures = re.findall(r'id="(?:before|after)" src="[^,]*,([^"]*)', report.read_text("utf-8"))
    before, after = (block_pixels(picture, np.s_[60:680, :1000]) for picture in pictures)
    assert min(len(before), len(after)) > 5000
    assert after[:, 0].mean() > before[:, 0].mean() + 100


def test_the_player_works_offline_and_labels_stay_text(browser, report, site):
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    at_end = blocks(page)
    page.fill("#time", "0")
    at_start = blocks(page)
    assert min(len(at_start), len(at_end)) > 3000
    assert at_end[:, 0].mean() > at_start[:, 0].mean() + 100

    north = page.get_attribute("#north", "style")
    page.drag_and_drop("#canvas", "#canvas", target_position={"x": 300, "y": 200})
    assert abs(blocks(page).mean(axis=0) - at_start.mean(axis=0)).max() > 20
    assert page.get_attribute("#north", "style") != north
    page.click("#play")
    page.wait_for_selector("#clock:not(:text-is('0.0 s'))")

    assert page.text_content("h1").startswith(site.hostile)
    assert page.locator("img:not([id])").count() == 0
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_each_entry_of_the_contents_leads_to_its_section(browser, report):
    (page := browser.new_page()).goto(report.as_uri())
    links = page.locator("nav a").all()
    assert len(links) == page.locator("h2").count() > 5
    for n, link in enumerate(links, 1):
        assert page.text_content(link.get_attribute("href")) == f"{n}. {link.text_content()}"


@pytest.mark.parametrize("width", [390, 820])
def test_nothing_runs_off_a_narrow_screen(browser, report, width):
    page = browser.new_page(**PHONE | {"viewport": {"width": width, "height": 844}})
    page.goto(report.as_uri())
    too_wide = f"""all => all.filter(one => one.getBoundingClientRect().right > {width}
        || one.matches("td, table") && one.scrollWidth > one.clientWidth + 1)
        .map(one => one.id || one.textContent)"""
    assert page.eval_on_selector_all("body *", too_wide) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("table").count() > 10


def test_two_fingers_pan_and_pinch_and_one_turns(browser, report):
    (page := browser.new_page(**PHONE)).goto(report.as_uri())
    page.fill("#time", "0")
    page.locator("#canvas").scroll_into_view_if_needed()
    box, screen = page.locator("#canvas").bounding_box(), page.context.new_cdp_session(page)
    corner = np.array([box["x"], box["y"]]) + 1  # inside its border

    def drag(start, end):
        for share in np.linspace(0, 1, 5):
            at = corner + start + share * np.subtract(end, start)
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(at)]
            event = {"type": "touchMove" if share else "touchStart", "touchPoints": points}
            screen.send("Input.dispatchTouchEvent", event)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        seen = blocks(page)
        seen = seen[np.hypot(*(seen - np.median(seen, axis=0)).T) < 95]  # not the blue road
        bar_m, bar_px = (
            float(page.text_content("#scale")[:-2]),
            page.locator("#scale").bounding_box(),
        )
        return (
            bar_px["width"] / bar_m,
            seen.mean(axis=0)[::-1],
            page.get_attribute("#north", "style"),
        )

    scale, middle, north = drag([[180, 300]], [[180, 300]])
    apart = np.array([[-30, 0], [30, 0]])
    panned = drag(middle + apart, middle + apart + [20, 60])
    assert panned == (approx(scale, rel=0.02), approx(np.add(middle, [20, 60]), abs=2), north)
    pinched = drag(panned[1] + apart, panned[1] + 2 * apart)
    assert pinched == (approx(2 * scale, rel=0.02), approx(panned[1], abs=3), north)
    assert page.evaluate("visualViewport.scale") == 1
    assert drag([[180, 300]], [[240, 300]])[2] != north


def test_in_print_pages_are_numbered_and_nothing_leaves_the_margins(browser, report):
    (page := browser.new_page()).goto(report.as_uri())
    sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
    texts = [" ".join(sheet.get_textpage().get_text_bounded().split()) for sheet in sheets]
    assert all(f"Page {n} of {len(texts)}" in text for n, text in enumerate(texts, 1))
    assert all(words in texts[0] for words in ("the slope slips", "Figure 1.", "Keep people"))
    assert len(texts) > 3 and not any("Reset view" in text for text in texts)
    # Chromium would shrink a page that is too wide, so the width is also tried on a screen.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": (width := round((210 - 2 * 14) / 25.4 * 96)), "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") == width
