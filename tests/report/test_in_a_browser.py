"""The page in Chromium, used as a maintainer would."""

import shutil

import pytest
from defaults.foreign_files import cache_text, clblast_run, write
from defaults.results_files import SIZE, gpu, problem, tuning_database, without_spec
from playwright.sync_api import expect, sync_playwright
from report.runs import (
    HOSTILE,
    compared,
    hostile_run,
    profile,
    recorded_run,
    report_of,
    report_of_imports,
    tuned,
)

from tunesmith.rewrites.gains import gain_of
from tunesmith.rewrites.wording import describe
from tunesmith.specs.rewriting import CONSTANTS, REGISTERS, RESTRICT

TIMES = "\N{MULTIPLICATION SIGN}"
CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]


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


def test_a_filter_that_matches_nothing_says_so(fleet, visit):
    page = visit(fleet)
    page.get_by_role("searchbox").fill("no such kernel")
    expect(page.get_by_role("status")).to_have_text("No row has all of those words.")
    page.get_by_role("searchbox").fill("")
    expect(page.get_by_role("status")).to_have_count(0)


def test_a_case_opens_again_after_sorting_or_filtering(fleet, visit):
    page = visit(fleet)
    address = page.locator("#winners tbody a").first.get_attribute("href")
    link = page.locator(f"#winners a[href='{address}']").first
    sort, search = page.get_by_role("button", name="Time"), page.get_by_role("searchbox")
    for disturb in (sort.click, lambda: search.fill("scale"), lambda: None):
        link.click()
        expect(page.locator(".study .map").first).to_be_visible()
        disturb()
    page.get_by_role("link", name="Close").click()
    expect(page.locator(".study")).to_have_count(0)
    page.go_back()
    expect(page.locator(".study")).to_have_count(1)


def test_a_case_opens_under_the_row_that_was_clicked(fleet, visit):
    page = visit(fleet)
    page.get_by_role("button", name="Device").click()
    rows = page.locator("#winners .board > * tbody").first.locator("> tr")
    cases = rows.evaluate_all("rows => rows.map(row => row.dataset.case)")
    places = [place for place, each in enumerate(cases) if each == cases[0]]
    assert places in ([0, 2], [0, 3])  # another case lies between its rows
    for place in places:
        page.locator("#winners [data-case]").nth(place).get_by_role("link").first.click()
        expect(rows.nth(place + 1)).to_have_class("study")
        expect(rows.nth(place)).to_be_in_viewport()


def test_each_imported_row_and_device_names_its_own_file(tmp_path, visit):
    newer = {"clblast_device_architecture": "OpenCL C 3.0 Adreno(TM) 740"}
    files = {
        "a730.json": clblast_run({64: 2.0, 128: 1.0}),
        "a730_small.json": clblast_run({64: 1.0}, arg_n="64"),
        "a740.json": clblast_run({64: 1.0, 128: 3.0}, **newer),
        "old_name.json": cache_text({1: 2.0, 2: 1.0}, device="Old"),
        "nameless.json": cache_text({1: 1.0, 2: 4.0}, device=""),
    }
    paths = [write(tmp_path / name, content) for name, content in files.items()]
    page = visit(report_of_imports(tmp_path, *paths, devices={"Old": "New"}).path)
    rows = page.locator("#winners [data-case]")
    for name, *words in [
        ("a730.json", "730)", "n=4096"),
        ("a730_small.json", "730)", "n=64"),
        ("a740.json", "740)", "n=4096"),
        ("old_name.json", "New"),
        ("nameless.json", "unnamed_"),
    ]:
        [text] = rows.filter(has_text=name).all_text_contents()
        assert all(word in text for word in words) and "more file" not in text
    expect(page.locator("#devices tr", has_text="740)")).to_contain_text("a740.json")
    expect(page.locator("#next")).to_contain_text("nameless.json: no device is named. To name it")


def test_the_map_has_a_key_counts_its_cases_and_leaves_out_guesses(tmp_path, visit):
    times = {(0, 0, 0): 90.0, (1, 1, 1): 1.0}
    paths = [
        tuned(tmp_path / "guess/a.db", gpu("A"), times, (1, 1, 1), without_spec(SIZE)),
        tuned(tmp_path / "b.db", gpu("B"), {1: 3.0, 2: 1.0}, 2),
        *(
            tuned(tmp_path / f"{n}/a.db", gpu("A"), {1: 2.0, 2: 1.0}, 2, problem(f"// {n}"))
            for n in range(3)
        ),
    ]
    page = visit(report_of(tmp_path, paths).path)
    solid, thin = page.locator("#others .map").first.locator("td:first-of-type").all()
    expect(solid).to_contain_text(f"2.00{TIMES}3 cases")
    expect(solid).to_have_css("outline-style", "none")
    expect(thin).to_contain_text(f"3.00{TIMES}1 case")
    expect(thin).to_have_css("outline-style", "dashed")
    expect(page.locator("#others")).to_contain_text("Left out: 1 case with guessed arguments")
    expect(page.locator("#others .map").last).to_contain_text("none")
    expect(page.locator("#others .key")).to_contain_text("no case in common")


def test_a_rewrites_effect_has_the_words_and_the_figure_of_its_diff(tmp_path, visit):
    names = (CONSTANTS, RESTRICT, REGISTERS)
    kernel = problem(parameters=dict.fromkeys(names, (0, 1)), baseline=dict.fromkeys(names, 0))
    # Constants gain much in the original, and nothing once the other two are on.
    times = {(0, 0, 0): 9.0, (1, 0, 0): 3.0, (0, 1, 1): 1.01, (1, 1, 1): 1.0, (1, 1, 0): 2.0}
    page = visit(
        report_of(tmp_path, [tuned(tmp_path / "a.db", gpu("A"), times, (1, 1, 1), kernel)]).path
    )
    page.locator("#winners tbody a").first.click()
    trials = [(dict(zip(names, key, strict=True)), time) for key, time in times.items()]
    assert gain_of([CONSTANTS], dict.fromkeys(names, 1), trials)[:2] == (1.01, 1.0)
    for name, factor in ((CONSTANTS, "1.01"), (REGISTERS, "2.00")):
        row = page.locator(".effects tr", has_text=describe({name: 1}))
        expect(row.locator(".number")).to_have_text(f"{factor}{TIMES}")


def test_the_picture_of_a_programs_time_is_to_scale_and_takes_no_more_room(tmp_path, visit):
    without = visit(recorded_run(tmp_path / "without", None).path)
    compared(tmp_path)
    page = visit(recorded_run(tmp_path, profile(waiting=0.1)).path)
    plain, tuned_bar = (
        sum(part.bounding_box()["width"] for part in bar.locator("i").all())
        for bar in page.locator(".times [role=img]").all()
    )
    assert plain / tuned_bar == pytest.approx(2, rel=0.01)
    assert (
        page.locator("#winners").bounding_box()["y"]
        <= without.locator("#winners").bounding_box()["y"]
    )
    page.locator(".picture summary").click()
    page.locator(".picture").get_by_role("link", name="scale").click()
    expect(page.locator(".study")).to_be_in_viewport()


@pytest.mark.parametrize("width", [320, 820, 1280])
def test_exactly_the_tables_that_scroll_say_so(fleet, visit, width):
    page = visit(fleet, width)
    page.locator("#winners tbody a").first.click()
    clipped = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth + 1).length"
    count = page.locator(".scroll").evaluate_all(clipped)
    assert count or width > 320
    expect(page.locator(".sign:visible")).to_have_count(count)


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
