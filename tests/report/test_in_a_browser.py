"""The page in Chromium, used as a maintainer would."""

import shutil

import pytest
from defaults.results_files import gpu, problem, tuning_database
from playwright.sync_api import expect, sync_playwright
from report.runs import HOSTILE, hostile_run, report_of, tuned

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """The page's policy forbids every request, and a refused one is logged like any error."""
    errors = []

    def visit(path, width=1280, fragment="", **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    assert errors == []


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Three devices and two kernels. On C, the winner of one is wrong at another size."""
    folder, other = tmp_path_factory.mktemp("fleet"), problem("// other", sizes=[{"n": 64}])
    elsewhere = [({"n": 7}, {4: "wrong"})]
    paths = [
        tuned(folder / "1/a.db", gpu("A"), {1: 8.0, 2: 2.0, 3: 5.0}, 2),
        tuned(folder / "1/b.db", gpu("B", "AMD"), {1: 6.0, 2: 3.0, 3: 1.0}, 3),
        tuned(folder / "2/a.db", gpu("A"), {1: 9.0, 2: 1.0}, 2, other),
        tuning_database(
            folder / "2/c.db", gpu("C"), {1: 9.0, 4: 1.0}, other, 4, other_sizes=elsewhere
        ),
    ]
    return report_of(folder, paths).path


def test_names_stay_text_in_charts_and_maps(tmp_path, visit):
    page = visit(hostile_run(tmp_path).path)
    page.locator("#winners tbody a").first.click()
    expect(page.locator(".study circle")).to_have_count(12)
    expect(page.locator(".study .effects")).to_contain_text("$$<b>\ufffd</b>$$")
    for part in (".study .legend", ".study .map", "#others"):
        assert f"{HOSTILE}a" in page.locator(part).first.text_content()
    assert page.locator("img").count() == 0


def test_a_case_has_an_address_and_the_worst_one_is_reached_by_keyboard(fleet, visit):
    page = visit(fleet)
    worst = page.locator("#others .map").last.get_by_text("worst 3.00").get_by_role("link")
    worst.press("Enter")
    expect(page.locator(".opened")).to_have_count(2)
    again = visit(fleet, fragment=worst.get_attribute("href"))
    expect(again.locator(".study")).to_contain_text("What one device's winner costs on another")


def test_rows_are_sorted_and_filtered(fleet, visit):
    page = visit(fleet)
    page.get_by_role("button", name="Speed-up").click()
    gains = page.locator("#winners .gain:visible")
    expect(gains).to_contain_text(["9.00", "6.00", "4.00", "winner withheld"])
    page.get_by_role("searchbox").fill("n=64 w=3")
    expect(gains).to_contain_text(["6.00"])
    expect(gains).to_have_count(1)


@pytest.mark.parametrize(("width", "scripts"), [(360, True), (1280, True), (360, False)])
def test_nothing_is_cut_off(fleet, visit, width, scripts):
    page = visit(fleet, width, java_script_enabled=scripts)
    for cell in page.locator("#winners :is(.time, code)").all():
        box = cell.bounding_box()
        assert box["width"] > 0 and box["x"] + box["width"] <= width
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if scripts and width > 1000:
        clipped = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
        assert page.locator(".scroll").evaluate_all(clipped) == 0
