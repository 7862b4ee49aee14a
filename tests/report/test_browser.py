import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")


def test_the_page_is_quiet_offline_and_searchable(plant_result, awkward_result, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    complaints, requests = [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for event in ("console", "pageerror"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on("request", lambda request: requests.append(request.url))
        names = page.locator("#columns tbody td:first-child")

        def visit(result, path):
            result.report(path)
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            assert page.evaluate("[...document.images].every(image => image.naturalWidth)")

        visit(plant_result, tmp_path / "plant.html")
        everything = plant_result.to_frame(everything=True)["name"].to_list()
        assert names.all_inner_texts() == everything[:20]
        page.fill("#query", everything[-1].lower())
        assert names.all_inner_texts() == everything[-1:]
        page.fill("#query", "no such tag")
        assert (names.count(), page.inner_text("#count")) == (0, "No column matches.")
        page.click("button[value=picked]")
        assert names.all_inner_texts() == plant_result.features
        page.fill("#query", "")
        page.click("#more")
        assert names.all_inner_texts() == everything

        visit(awkward_result, tmp_path / "awkward.html")
        page.fill("#query", "<script> picked")
        assert names.all_inner_texts() == ["</script><script>alert(1)</script>"]

        page.goto("about:blank")
        page.set_content(plant_result._repr_html_())
        frame = page.frame_locator("iframe")
        frame.locator("#query").fill(everything[-1])
        assert frame.locator("#count").inner_text() == "Showing 1 of 1."
        browser.close()

    assert not complaints
    fetched = [url for url in requests if not url.startswith("data:")]
    assert fetched == [(tmp_path / name).as_uri() for name in ("plant.html", "awkward.html")]
