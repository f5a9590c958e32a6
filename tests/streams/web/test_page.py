"""The page in Chromium, which must be on PATH."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lahjat.models import explain, load_model
from lahjat.streams import forget
from lahjat.streams.web.readings import by_place
from tests.streams.harness import eventually
from tests.streams.web.visitor import EGYPTIAN, MARKUP, TOKEN, ask, tweets_by

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

FLAGS = "gpu quic background-networking component-update sync"
PHONE = {"width": 340, "height": 700}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a worker's page. No script may fail, break the content policy or ask another host."""
    context, troubles = browser.new_context(), []

    def open_page(worker):
        page, home = context.new_page(), f"http://127.0.0.1:{worker.port}/"
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda line: "Content Security" in line.text and troubles.append(line))
        page.on("request", lambda request: request.url.startswith(home) or troubles.append(request))
        page.goto(home)
        return page

    yield open_page
    context.close()
    assert not troubles


@pytest.fixture
def page(visit, worker):
    page = visit(worker)
    expect(page.locator("#map li")).to_have_count(21)
    return page


def look_up(page, user):
    page.get_by_label("Look up a user").fill(user)
    page.get_by_role("button", name="Look up", exact=True).click()


def test_a_page_opened_after_the_tweets_shows_where_they_ended(shared, page):
    status = shared.settle()
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#users")).to_have_text(str(status.users))
    expect(page.locator("#map li[title^=Egypt] strong")).to_have_text(str(status.labels["Egypt"]))
    expect(page.locator("#changes li")).to_have_count(20)


def test_new_tweets_move_the_chart_and_the_list_until_their_user_is_erased(shared, page):
    shared.produce(tweets_by("newcomer"))
    expect(page.locator("#throughput .peak")).to_have_text(re.compile(r"Peak [1-6]$"))
    expect(page.locator("#changes li").first).to_contain_text(re.compile("newcomerEgypt"))
    shared.call(lambda deployment: forget(deployment, ["newcomer"]))
    expect(page.locator("#changes")).not_to_contain_text("newcomer")


def test_a_lookup_shows_the_vote_table(shared, page):
    for typed, user in ("..", ".."), ("u1 ", "u1"), (" a+b %41?x=1&y#z ", " a+b %41?x=1&y#z "):
        look_up(page, typed)
        expect(page.locator("#user-note .user")).to_have_text(user)
        top = shared.records([user])[user]["top"]
        expect(page.locator("#votes th")).to_have_text([label.replace("_", " ") for label in top])
    look_up(page, "nobody")
    expect(page.locator("#user-note")).to_contain_text("No tweet has been counted")
    expect(page.locator("#votes")).to_be_hidden()


def test_markup_in_an_id_or_a_sentence_stays_text(shared, page):
    shared.produce(tweets_by(user := f"{MARKUP}2"))
    page.locator("#changes").get_by_text(user).click()
    expect(page.locator("#user-note .user")).to_have_text(user)
    page.get_by_label("Try a sentence").fill(text := f"{MARKUP} {EGYPTIAN}")
    expect(page.locator("#words")).to_have_text(text)
    expect(page.locator("main img")).to_have_count(0)


def test_the_deciding_words_are_marked_right_to_left_past_emoji(page):
    text = f"😀😀 {EGYPTIAN} 🇪🇬"
    page.get_by_label("Try a sentence").fill(text)
    expect(page.locator("#try-note")).to_contain_text("Egypt")
    assert page.locator("#words").text_content() == text
    strongest = max(explain(load_model(), text), key=lambda word: word["pull"])
    assert strongest["word"] in page.locator("#words .for").all_text_contents()
    first, second, *_ = page.locator("#words mark").all()
    assert first.bounding_box()["x"] > second.bounding_box()["x"]
    page.get_by_label("Try a sentence").fill("only English")
    expect(page.locator("#try-note")).to_contain_text("No label")


@pytest.mark.parametrize(
    ("labels", "level", "shaded"),
    [({"eg_Cairo": 2, "eg_Giza": 1}, "country", 1), ({"Levant": 3}, "region", 4), ({"urban": 3}, "label", 0)],
)
def test_other_label_sets_show_at_their_own_level(worker, page, labels, level, shaded):
    status = ask(worker, "/api/status").body | {"labels": labels} | by_place(labels)
    page.route("**/api/status", lambda route: route.fulfill(json=status))
    expect(page.locator("#top-labels th")).to_have_text([label.replace("_", " ") for label in labels])
    expect(page.locator("#level")).to_have_text(level)
    expect(page.locator("#map li:not([data-shade='0'])")).to_have_count(shaded)
    expect(page.locator("#map")).to_be_visible(visible=bool(shaded))


def test_it_fits_a_phone_whatever_the_id(shared, page):
    page.set_viewport_size(PHONE)
    shared.produce(tweets_by(user := "w" * 250))
    page.locator("#changes").get_by_text(user).click()
    page.get_by_label("Try a sentence").fill(f"{EGYPTIAN} {user}")
    expect(page.locator("#votes")).to_be_visible()
    expect(page.locator("#words")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_it_follows_dark_mode(page):
    def red_of_background():
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    assert red_of_background() > 200
    page.emulate_media(color_scheme="dark")
    assert red_of_background() < 50


def test_a_hidden_tab_asks_nothing(page):
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    page.wait_for_timeout(200)
    asked = []
    page.on("request", lambda request: asked.append(request))
    page.wait_for_timeout(3000)
    assert not asked
    page.evaluate("delete document.hidden")
    eventually(lambda: page.wait_for_timeout(100) or asked, 10)


def test_the_token_is_asked_for_once(visit, guarded):
    page = visit(guarded)
    for token, place, text in ("wrong", "#unlock-note", "refused"), (TOKEN, "#users", "0"):
        page.get_by_label("needs its token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(place)).to_contain_text(text)
    page.reload()
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#no-changes")).to_be_visible()


def test_an_outage_is_named_and_passes(stack, page):
    stack.redis.stop()
    try:
        expect(page.get_by_role("alert")).to_contain_text("Redis at")
    finally:
        stack.redis.start()
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#fault")).to_be_hidden()
