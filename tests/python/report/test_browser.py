"""Both kinds of page in a real Chromium."""

import pytest
from report.chromium import chromium_tab
from report.folders import (
    FAILS,
    HOLDS,
    MARKUP,
    SVG,
    UNCLEAR,
    claim,
    failing,
    finding,
    record,
    store_figures,
    store_run,
)

import headrace

pytestmark = pytest.mark.browser
LONG = "unbroken" * 20
DESKTOP, PHONE = 1280, 375


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium_tab(tmp_path_factory.mktemp("chromium")) as tab:
        yield tab


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    points = [
        ({"variant": name}, {"throughput_per_s": speed, "latency_p99_us": 1e9 / speed})
        for name, speed in {MARKUP: 12e6, "slow": 900e3, "middle": 2e6}.items()
    ]
    points.insert(1, failing(f"{MARKUP} {LONG}", variant="broken"))
    run = store_run(folder / "f", points, plots=[{"size": "9x3"}], description=f"{MARKUP} {LONG}")

    found = finding(f"{MARKUP} {LONG}", MARKUP, HOLDS, reason=MARKUP, ours=MARKUP)
    claims = [
        claim(f"f.{number}", MARKUP, LONG, verdict, reason=MARKUP, marks=[MARKUP], findings=[found])
        for number, verdict in {2: UNCLEAR, 10: HOLDS, 1: FAILS}.items()
    ]
    name = '"><b id=x>'
    value = {"name": MARKUP, "section": MARKUP, "text": LONG, "value": 1, "reason": MARKUP}
    paper = {"citation": f"{MARKUP} {LONG}", "caption": MARKUP, "values": [value]}
    figures = {"f": record(MARKUP, *claims, description=MARKUP, paper=paper)}
    figures[name] = record(name, error=MARKUP)
    store_figures(folder, figures)
    active = '<script>top.ran = 1; console.log("ran")</script><image href="f.png"/>'
    (folder / "f.svg").write_text(SVG.format(active))
    (folder / "f.csv").write_text(f"x,{MARKUP}\n1M,{MARKUP}\nmax,{LONG}\n-5,\n20k,\n3,\n")
    return {"run": headrace.report(run), "figures": headrace.report(folder)}


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize("kind", ["run", "figures"])
def test_a_page_fits_fetches_nothing_and_shows_markup_as_text(tab, pages, kind, width):
    tab.open(pages[kind], width)
    tab.each("details", "e.open = true")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.each("img", "e.naturalWidth > 0") == [True]
    assert tab.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    for place in ("h1", ".setting", "#failures") if kind == "run" else ("#verdicts", "#figures"):
        assert MARKUP in tab.each(place)[0]
    targets = "document.getElementById(decodeURIComponent(e.hash.slice(1))) != null"
    assert set(tab.each("a", targets)) == {True}
    assert tab.requests == [pages[kind].as_uri()]
    assert tab.complaints == []


def test_the_policy_stops_a_script_that_is_not_the_pages_own(tab, pages, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(pages["run"].read_text().replace("<main>", f"<main>{MARKUP}"))
    tab.open(tampered)
    assert tab.evaluate("window.ran") is None
    assert "Content Security Policy" in str(tab.complaints)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_results_sort_by_true_value_with_mouse_and_keyboard(tab, pages, width):
    tab.open(pages["run"], width)
    names = "#results td:first-child"
    tab.click("#results th:nth-child(2) button")  # 900k, 2.00M and 12.0M
    assert tab.each(names) == ["slow", "middle", MARKUP, "broken"]
    tab.press("Enter")
    assert tab.each(names) == [MARKUP, "middle", "slow", "broken"]
    tab.press("Tab")
    tab.press("Enter")  # 83.3 µs, 500 µs and 1.11 ms
    assert tab.each(names) == [MARKUP, "middle", "slow", "broken"]
    assert tab.each("#results th", "e.ariaSort")[:3] == [None, None, "ascending"]


def test_verdicts_and_data_sort_on_a_phone(tab, pages):
    tab.open(pages["figures"], PHONE)
    for column, order in ((1, ["f.1", "f.2", "f.10"]), (2, ["f.10", "f.1", "f.2"])):
        tab.click(f"#figure-f .claims th:nth-child({column}) button")
        assert tab.each("#figure-f .claims td:first-child") == order

    data = "#figure-f details.data"
    assert tab.each(f"{data} table", "e.checkVisibility()") == [False]
    tab.click(f"{data} summary")
    tab.click(f"{data} th:first-child button")
    assert tab.each(f"{data} td:first-child") == ["-5", "3", "20k", "1M", "max"]


def test_a_dark_screen_gets_a_dark_page_and_paper_a_white_one(tab, pages):
    def background(**settings):
        tab.open(pages["figures"], scheme="dark", **settings)
        return tab.each("body", "getComputedStyle(e).backgroundColor")

    assert background() == ["rgb(20, 24, 29)"]
    assert background(media="print") == ["rgb(255, 255, 255)"]


def test_printing_unfolds_the_experiment(tab, pages):
    tab.open(pages["run"], media="print")
    tab.evaluate("addEventListener('beforeprint', () => seen = !!document.querySelector('[open]'))")
    assert tab.pdf().startswith(b"%PDF")
    assert tab.evaluate("[seen, document.querySelector('[open]')]") == [True, None]
