"""The page, in a browser."""

import csv
import json
import subprocess
import sys

from playwright.sync_api import expect

from deepcuts import Client, Filter, Seed, Track
from deepcuts_cli.playground.choices import ALGORITHMS
from tests.cli.playground.awkward import MARKUP, QUOTED_ID
from tests.harness.node import recommended
from tests.harness.processes import free_address


def column(page, side):
    return page.get_by_role("region", name=f"{side} list")


def titles(response):
    return [entry.track.title for entry in response.recommendations]


def pick(page, words):
    page.get_by_label("Find a track").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator("#compare ol > li").first).to_be_visible()


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("target => target === document.activeElement"):
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {target}")


def test_by_mouse_each_choice_reaches_both_lists_and_outlives_a_reload(visit, trained):
    page, client = visit(trained.client), trained.client
    first, second = (column(page, side).locator(".title") for side in ("First", "Second"))
    page.get_by_label("Find a track").fill("samba ninguem")
    page.get_by_role("list", name="Matches").get_by_label("Pick Samba", exact=True).click()
    before = client.recommend("samba", algorithm="blend", page_size=10, explain=True)
    expect(first).to_have_text(titles(before))

    column(page, "First").locator("summary").first.click()
    reasons = column(page, "First").locator("details[open] li > :first-child")
    expect(reasons).to_have_text([reason.text for reason in before.recommendations[0].reasons])
    shown = column(page, "First").locator(".score").first.text_content().removeprefix("Score ")
    assert float(shown) == float(f"{before.recommendations[0].score:.3g}")

    column(page, "First").get_by_role("button", name="Dislike").first.click()
    page.get_by_label("Discovery").fill("0.9")
    page.get_by_role("checkbox", name="English").check()
    disliked = recommended(before)[0]
    seeds, english = ["samba", Seed(track_id=disliked, weight=-1)], Filter(languages=["en"])
    blend = client.recommend(seeds, algorithm="blend", discovery=0.9, filter=english, page_size=10)
    english.exclude_track_ids.append(disliked)
    paper = client.recommend("samba", algorithm="tf-idf", filter=english, page_size=10)
    expect(first).to_have_text(titles(blend))
    expect(second).to_have_text(titles(paper))
    page.get_by_label("Intent").select_option("next")
    english = Filter(languages=["en"])
    later = client.recommend(
        seeds, intent="next", algorithm="blend", discovery=0.9, filter=english, page_size=10
    )
    assert titles(later) != titles(blend)
    expect(first).to_have_text(titles(later))
    page.reload()
    expect(first).to_have_text(titles(later))


def test_by_keyboard_alone_a_person_picks_compares_and_votes(visit, trained, votes):
    page, client = visit(trained.client), trained.client
    keyboard = page.keyboard
    expect(page.get_by_label("Find a track")).to_be_focused()
    keyboard.type("samba ninguem")
    keyboard.press("Enter")
    expect(page.get_by_label("Remove Samba")).to_be_visible()
    keyboard.type("shanty crew")
    expect(page.locator("#matches .title").first).to_have_text("Shanty")
    for key in ("ArrowDown", "Tab", "Enter"):
        keyboard.press(key)
    expect(page.locator("#announcer")).to_have_text("Disliked Shanty.")
    expect(page.get_by_label("Find a track")).to_be_focused()

    tab_to(page, page.get_by_label("Discovery"))
    keyboard.press("End")
    tab_to(page, page.get_by_role("checkbox", name="English"))
    keyboard.press("Space")
    expect(page.get_by_role("checkbox", name="English")).to_be_focused()
    tab_to(page, page.get_by_label("First algorithm"))
    keyboard.press("ArrowDown")
    seeds, english = ["samba", Seed(track_id="shanty", weight=-1)], Filter(languages=["en"])
    cosine = client.recommend(seeds, algorithm="tag-cosine", discovery=1, filter=english, page_size=10)
    expect(column(page, "First").locator(".title")).to_have_text(titles(cosine))

    tab_to(page, page.get_by_role("radio", name="Compare"), "Shift+Tab")
    keyboard.press("ArrowRight")
    expect(page.locator("#question")).to_contain_text("Which")
    expect(page.locator("#blind .pair h2")).to_have_text(["List A", "List B"])
    tab_to(page, page.get_by_role("button", name="I prefer B"))
    keyboard.press("Enter")
    expect(page.locator("#tally")).to_contain_text("1 vote.")
    expect(page.locator("#list-b h2")).to_contain_text("List B: ")
    vote = json.loads(votes.read_text())
    assert (vote["preferred"], {vote["a"], vote["b"]} < {*ALGORITHMS, "random"}) == ("b", True)
    expect(page.locator("#list-b .title")).to_have_text(
        [client.get_track(i).title for i in vote["b_track_ids"]]
    )
    expect(page.get_by_role("button", name="Next pair")).to_be_focused()
    keyboard.press("Enter")
    expect(page.locator("#question")).to_be_focused()
    expect(page.locator("#blind .pair h2")).to_have_text(["List A", "List B"])


def test_a_double_click_on_next_pair_casts_no_vote(visit, awkward, votes):
    page = visit(awkward.client)
    pick(page, "seed")
    page.get_by_role("radio", name="Blind test").check()
    for cast in ("1 vote.", "2 votes."):
        expect(page.locator("#question")).to_contain_text("Which")
        page.get_by_role("button", name="No preference").click()
        expect(page.locator("#tally")).to_contain_text(cast)
        page.get_by_role("button", name="Next pair").click()
        expect(page.get_by_role("button", name="I prefer B")).to_be_visible()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    assert [json.loads(line)["preferred"] for line in votes.read_text().splitlines()] == ["tie", "tie"]


def test_markup_stays_text_and_a_long_title_fits_a_phone(visit, awkward):
    page = visit(awkward.client)
    page.set_viewport_size({"width": 340, "height": 700})
    pick(page, "seed")
    expect(column(page, "First").locator(".title")).to_have_text([MARKUP, "=1+1", "Long" * 60])
    expect(column(page, "First").locator("summary").first).to_contain_text("<u>tag</u>")
    expect(page.locator("#seeds")).to_contain_text("<i>Ann</i>")
    assert (page.locator("main :is(img, b, i, u)").count(), page.title()) == (0, "deepcuts playground")
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_languages_are_named_freely_and_shown_as_given_or_predicted(visit, awkward):
    page = visit(awkward.client)
    pick(page, "seed")
    for name, note in (("Blorp!", '"Blorp!" is no language'), ("svenska", "")):
        page.get_by_label("Another language").fill(name)
        page.get_by_role("button", name="Add").click()
        expect(page.locator("#language-note")).to_contain_text(note)
    expect(page.get_by_role("checkbox", name="Swedish")).to_be_checked()
    expect(column(page, "First").locator(".badge:not(.shared)")).to_have_text(
        ["Swedish", "Swedish, predicted"]
    )


def test_the_download_and_the_copied_python_give_the_list_on_the_page(visit, awkward):
    page = visit(awkward.client)
    pick(page, "seed")
    files = {}
    for format_ in ("CSV", "M3U"):
        with page.expect_download() as download:
            column(page, "First").get_by_label(f"Download {format_}").click()
        files[download.value.suggested_filename] = download.value.path().read_text().splitlines()
    rows = csv.DictReader(files["deepcuts-tag-cosine.csv"])
    assert [(row["title"], row["artist"]) for row in rows][:2] == [(MARKUP, "<i>Bob</i>"), ("'=1+1", "'@Cat")]
    listed = recommended(awkward.client.recommend(QUOTED_ID))
    assert files["deepcuts-tag-cosine.m3u"][2::2] == listed

    column(page, "First").get_by_label("Copy as Python").click()
    expect(page.get_by_role("dialog")).to_contain_text("Copied to the clipboard.")
    code = page.evaluate("navigator.clipboard.readText()")
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert [line.split("\t")[0] for line in printed.splitlines()] == listed


def test_an_untrained_blend_says_how_to_train_it_and_leaves_the_other_list(visit, awkward):
    page = visit(awkward.client)
    pick(page, "seed")
    page.get_by_label("Second algorithm").select_option(label="Blend (not trained)")
    expect(column(page, "Second").get_by_role("alert")).to_contain_text("deepcuts train")
    expect(column(page, "Second").get_by_label("Download CSV")).to_be_disabled()
    expect(column(page, "First").locator(".title")).to_have_count(3)


def test_a_missing_server_and_an_empty_catalogue_get_plain_messages(visit, serve, redis_server):
    with Client(address := free_address()) as client:
        page = visit(client)
        expect(page.get_by_role("alert")).to_contain_text(f"No deepcuts server answers at {address}")
        node = serve(redis_server.location(), listen=address)
        client.recommender.wait(10)
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("alert")).to_contain_text("deepcuts import")
        node.client.replica(min_revision=node.client.upsert_tracks([Track(track_id="untitled")]))
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("list", name="Popular tracks").locator(".title")).to_have_text(["untitled"])
