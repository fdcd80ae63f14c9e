import shutil

import pytest
from log.databases import need
from log.servers import KEY

MARKUP = "<img src=x onerror='document.title=1'><b id=injected>bold</b>"


@pytest.fixture
def page():
    chromium = need(shutil.which("chromium"), "install Chromium to test the dashboard")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser.new_page()
        browser.close()


def test_the_dashboard_asks_for_the_key_shows_the_log_and_tries_a_question(serve, upstream, page):
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    server = serve(settings="text = true\naudit_share = 1").ready()
    faults, addresses = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    server.ask()
    server.ask(threshold=1)

    page.goto(f"{server.url}/dashboard/")
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That key was refused.")
    expect(page.locator("main")).to_be_hidden()
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")

    upstream.replies["large"] = MARKUP
    page.get_by_label("Try a question").fill(MARKUP)
    page.get_by_label("Threshold").fill("1")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#reply pre")).to_have_text(MARKUP)
    expect(page.locator("#reply .tag")).to_have_text(["escalate", "accept"])

    # Three requests at 50, 550 and 550 millionths of a dollar and an audit at 500, against three at 500.
    expect(page.locator("#headline strong")).to_contain_text(["3", "$0.00165", "ms", "0.0%"])
    expect(page.locator("#spend .bad")).to_have_text("About $0.00015 more than always-top")
    expect(page.locator("#rungs tbody tr")).to_contain_text(["small33.3%", "large66.7%"])
    page.locator("#recent summary").first.click()
    expect(page.locator("#recent details[open] pre")).to_have_text([MARKUP, MARKUP])

    assert (page.locator("#injected, img").count(), page.title(), faults) == (0, "Jedi", [])
    assert all(address.startswith(server.url) and KEY not in address for address in addresses)
