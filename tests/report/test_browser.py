"""The report as a reader uses it. Every test also fails on a console error or a request."""

import csv
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import cdep
import numpy as np
import odd_runs
import pandas as pd
import pytest
import sheets
from cdep.plots.genes import forest_chart
from cdep.report import gene_data, write_html
from scipy import stats
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import Select, WebDriverWait

ARGUMENTS = [
    "--headless=new",
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1280,1000",
]


@pytest.fixture(scope="module")
def browser(require):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    require(program and driver, "Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for argument in ARGUMENTS:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


class Page:
    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads
        self.script = browser.execute_script

    def open(self, folder):
        self.address = (folder / "report.html").as_uri()
        self.browser.get(self.address)
        self.wait(lambda: self.script("return document.body.dataset.ready"))
        return self

    def show(self, results):
        write_html(results, self.downloads / "report.html")
        return self.open(self.downloads)

    def forest(self):
        """Each column's texts by its heading."""
        code = """return [...document.querySelectorAll("#gene .forest .column")]
                    .map(column => [...column.children].map(text => text.textContent))"""
        return {heading: texts for heading, *texts in self.script(code)}

    def wait(self, condition):
        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def find(self, selector):
        element = self.browser.find_element("css selector", selector)
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        code = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())"
        return self.script(code, selector)

    def column(self, number, table="gene-table"):
        return self.texts(f"#{table} tbody td:nth-child({number})")

    def search(self, text):
        self.find("#search").clear()
        self.find("#search").send_keys(text)

    def saved(self, name):
        path = self.downloads / name
        self.wait(lambda: path.exists() and path.stat().st_size)
        return path

    def requests(self):
        events = (json.loads(e["message"])["message"] for e in self.browser.get_log("performance"))
        sent = (event["params"] for event in events if event["method"].endswith("WillBeSent"))
        own = (each["request"]["url"] for each in sent if each["documentURL"] == self.address)
        return {url for url in own if not url.startswith(("data:", "blob:"))}


@pytest.fixture
def blank(browser, tmp_path):
    behaviour = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page = Page(browser, tmp_path)
    yield page
    assert browser.get_log("browser") == []
    assert page.requests() == {page.address}


@pytest.fixture
def page(blank, folder):
    return blank.open(folder)


def test_the_answer_and_the_table_are_the_results(page, results):
    called = results.main.significant()
    up = (called["direction"] == "up").sum()
    assert page.find(".lead").text.startswith(f"{up} genes are up and {len(called) - up} are down")
    assert page.column(2) == list(called.index[:20])
    assert page.find("#count").text == f"1 to 20 of {len(called)}"
    page.find("#next").click()
    assert page.column(2) == list(called.index[20:40])


def test_search_finds_any_gene_by_symbol_or_id(page, results):
    last = results.main.table.query("symbol != ''").iloc[-1]
    page.search(last["symbol"].lower())
    assert page.column(2) == [last.name]
    page.search("sept2, 1100")
    assert sorted(page.column(1)) == ["SEPT2", "SYM1100"]
    page.search("no-such-gene")
    assert page.find("#count").text == "No gene matches"


def test_sorting_and_filters(page, results):
    changes = results.main.significant()["log2_fold_change"].sort_values()
    for expected in (changes.index, changes.index[::-1]):
        page.find("#gene-table th:nth-child(5) button").click()
        assert page.column(2) == list(expected[:20])
    Select(page.find("#method")).select_by_index(1)
    Select(page.find("#direction")).select_by_value("down")
    Select(page.find("#threshold")).select_by_value("0.01")
    expected = results["replicability"].significant(0.01).query("direction == 'down'")
    assert set(page.column(2)) == set(expected.index)
    page.find("#table-checks th:nth-last-child(3) button").click()
    assert page.texts("#table-checks tbody td:nth-last-child(3)") == ["299"] + ["300"] * 3


def test_a_click_shows_the_genes_forest_plot(page, results):
    page.search("1001")
    page.find("#gene-table tbody tr").click()
    assert page.find("#gene h3").text == "=HYPERLINK(1) 1001"
    forest, row = page.forest(), results.main.table.loc["1001"]
    assert forest["log2 FC"].count("no data") == 1
    assert (forest["Cases"], forest["Controls"]) == (["6"] * 4 + ["18"], ["5"] * 4 + ["15"])
    *shown, pooled = [re.findall(r"[\d.]+", text) for text in forest["95% CI"] if " to " in text]
    own = results.effects("1001")
    ends = stats.t.interval(0.95, own["df"], own["log2_fold_change"], own["standard_error"])
    np.testing.assert_allclose(np.array(shown, float).T, ends, atol=0.0061)
    assert pooled == [f"{row[f'log2_fold_change_{end}']:.2f}" for end in ("low", "high")]
    assert forest["95% CI"][-1] == f"I² = {row['i2']:.0f}%"


def test_the_page_prints_the_same_forest_plots_as_python(page, results):
    for gene in results.main.table.index[[20, 45, 150, -1]]:
        page.search(gene)
        page.find("#gene-table tbody tr").click()
        columns = forest_chart(results.main, [gene]).columns
        assert page.forest() == {column.heading: column.texts() for column in columns}


def test_the_first_screen_has_both_lists_at_the_runs_cutoffs(blank, described):
    page = blank.show(described)
    assert page.texts(".lists h3") == ["CDEP: the strict list", "Random effects: the pooled list"]
    assert (
        page.script("return document.querySelector('.lists').getBoundingClientRect().bottom") < 700
    )
    assert "at FDR 0.02 and 2-fold or more" in page.find(".lead").text
    Select(page.find("#method")).select_by_index(1)
    pooled = described["random_effects"]
    assert len(pooled.significant()) < len(pooled.significant(min_fold_change=1))
    assert page.find("#count").text.endswith(f" of {len(pooled.significant())}")
    assert "A validation study confirms" in page.texts(".lists .card")[1]


def test_legends_and_tables_of_a_described_run(blank, described):
    page = blank.show(described)
    for part in ("#figure-heat-map", "#figure-samples", "#gene .expression"):
        assert {"Psoriasis", "Healthy skin"} < set(page.texts(f"{part} text"))
    assert page.texts("#table-moderator th") == ["Gene", "arm", "leg", "p", "FDR"]
    assert set(page.column(1, "table-validation")) == {"E"}
    assert set(page.column(1, "table-replication")) == set("ABCD")
    assert " to " in page.column(2, "table-validation-auc")[0]
    gene = page.column(1, "table-moderator")[0]
    page.find("#table-moderator td button").click()
    assert page.find("#gene h3").text == gene


def test_a_flagged_sample_is_named_in_its_studys_pca(blank):
    studies = sheets.simulated(3)
    frame, odd = studies[1].expression.copy(), studies[1].case[0]
    frame[odd] += np.random.default_rng(0).normal(0, 4, len(frame))
    options = {"scale": "log", "normalize": "none"}
    studies[1] = cdep.Study(frame, studies[1].case, studies[1].control, "noisy", **options)
    page = blank.show(cdep.run(studies, None, methods="random_effects"))
    assert page.texts("#figure-samples option")[0] == "noisy (1 flagged)"
    assert {odd, "Flagged"} < set(page.texts("#figure-samples text"))


def _of_design(design):
    studies, rng = sheets.simulated(3, genes=120), np.random.default_rng(0)
    tables = {study.name: cdep.moderated_t(study) for study in studies}
    made = []
    for study in studies:
        frame = study.expression
        number = pd.Series(3 + study.is_case + rng.random(len(study.samples)), study.samples)
        ratios = frame[study.case] - frame[study.control].mean(axis=1).to_numpy()[:, None]
        gaps = frame.copy()
        gaps.loc[frame.index[:5], study.control] = np.nan
        made.append(
            {
                "gaps": cdep.Study(gaps, study.case, study.control, study.name),
                "trait": cdep.Study.of_trait(frame, number, study.name),
                "survival": cdep.Study.of_survival(frame, number, number > 3.5, study.name),
                "ratios": cdep.Study.of_ratios(ratios, study.name),
            }.get(design, study)
        )
    if design == "one method":
        return cdep.meta.replicability(made)
    if design == "format 1":
        return cdep.load_results(Path(__file__).parents[1] / "fixtures/results/format_1")
    given = {"tables": tables, "mixed": [*made[:2], tables["study3"]]}.get(design, made)
    return cdep.run(given, None, permutations=20)


@pytest.mark.parametrize(
    ("design", "headings", "has_samples"),
    [
        ("gaps", ["Cases", "Controls", "log2 FC", "95% CI", "Weight"], True),
        ("trait", ["Samples", "Fisher's z", "95% CI", "Weight"], True),
        ("survival", ["Samples", "Events", "HR", "95% CI", "Weight"], True),
        ("ratios", ["Cases", "log2 FC", "95% CI", "Weight"], True),
        ("tables", ["log2 FC", "95% CI", "Weight"], False),
        ("mixed", ["Cases", "Controls", "log2 FC", "95% CI", "Weight"], True),
        ("one method", ["Cases", "Controls", "log2 FC", "95% CI", "Weight"], False),
        ("format 1", ["Cases", "Controls", "log2 FC", "95% CI"], True),
    ],
)
def test_every_kind_of_result_gets_its_report(blank, design, headings, has_samples, tmp_path):
    results = _of_design(design)
    page = blank.show(results)
    assert list(page.forest()) == headings
    assert len(page.texts("#figure-heat-map image, #gene .expression svg")) == 2 * has_samples
    assert not re.search(r"\b(nan|NaN|None|undefined)\b", page.find("main").text)
    assert page.texts("path[d*=NaN], text[x=NaN], text[y=NaN]") == []
    cdep.report.write_xlsx(results, tmp_path / "results.xlsx")
    assert len(pd.read_excel(tmp_path / "results.xlsx", "effects")) == len(results.effects())


def test_chips_and_the_heat_map_open_genes(page, results):
    down = results.main.significant().query("direction == 'down'")
    page.find(f"[data-gene='{down.index[0]}']").click()
    assert page.texts("#gene h3 small") == [down.index[0]]
    label = page.find("#figure-heat-map text:nth-of-type(30)")
    name = label.text
    ActionChains(page.browser, 0).move_to_element_with_offset(label, 200, 0).click().perform()
    assert page.find("#gene h3").text.startswith(f"{name} ")


def test_users_text_stays_text(page):
    assert sorted(page.column(1, "table-studies")) == sorted(odd_runs.STUDIES)
    assert "<script>" in page.texts("#gene .forest text")
    page.search(" ".join(str(odd_runs.FIRST_ID + n) for n in range(len(odd_runs.SYMBOLS))))
    assert set(page.column(1)) == set(odd_runs.SYMBOLS)
    assert page.texts("#table-enrichment-up summary")[0] == "<b>set</b>"
    assert page.texts("#injected, img, #pathways td b") == []
    assert len(page.texts("script")) == 3


def test_the_download_has_every_row_and_no_formula(page, results):
    page.find("#download").click()
    with page.saved("cdep_genes.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["gene"]: row for row in csv.DictReader(file)}
    called = results.main.significant()
    assert list(rows) == list(called.index)
    assert [float(row["fdr"]) for row in rows.values()] == pytest.approx(list(called["fdr"]), 1e-5)
    assert rows["1001"]["symbol"] == "'=HYPERLINK(1)"
    assert rows["1004"]["symbol"] == 'a "b", c'


def test_every_view_of_every_figure_draws_and_saves(page):
    page.script(
        """for (const select of document.querySelectorAll("figure select")) {
             select.selectedIndex = select.length - 1;
             select.dispatchEvent(new Event("change", {bubbles: true}));
           }"""
    )
    assert len(page.texts("figure")) == len(page.texts("figure:has(svg path)")) == 12
    assert "p-value for down" in page.texts("#figure-p-values text")
    assert not page.script("return document.querySelector('main').innerHTML.match(/NaN[ \"<]/)")
    page.find("#figure-roc .chart button").click()
    assert any(
        "<script>" in text for text in ElementTree.parse(page.saved("roc.svg")).getroot().itertext()
    )


def test_a_narrow_window_needs_no_sideways_scrolling(page):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        page.wait(lambda: float(page.find("#figure-roc svg").get_dom_attribute("width")) < 360)
        assert page.script("return document.documentElement.scrollWidth") <= 360
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_two_studies_with_no_calls_and_one_that_failed(blank, tmp_path):
    rows = sheets.write_studies(tmp_path, cdep.simulate(genes=200, p=0, q=0).studies[2:4])
    sheet = sheets.write_sheet(tmp_path, [*rows, rows[0] | {"study": "lost", "expression": "no"}])
    cdep.run(sheet, tmp_path / "out", methods="random_effects", keep_going=True)
    page = blank.open(tmp_path / "out")
    assert page.find(".lead").text.startswith("No gene is significantly up or down")
    assert "'lost'" in page.find("#attention").text
    assert page.column(2, "table-checks") == ["failed", "ok", "ok"]
    assert page.find("#count").text == "1 to 20 of 200"


def test_many_studies_keep_the_leading_forest_plots(blank, monkeypatch):
    monkeypatch.setattr(gene_data, "MOST_EFFECTS", 45 * 10)
    studies = cdep.simulate(genes=60, q=0.2, sizes=[(12, 12)] * 45).studies
    results = cdep.run(studies, None, methods="cdep", permutations=20, cache=False)
    page = blank.show(results)
    assert sum(" to " in text for text in page.forest()["95% CI"]) == 45 + 1
    assert "the mean of a study: cases" in page.find("#figure-heat-map figcaption").text
    page.search(results.main.table.index[-1])
    page.find("#gene-table tbody tr").click()
    assert "that plot for 10 leading genes. cdep.plots.forest" in page.find("#gene").text
