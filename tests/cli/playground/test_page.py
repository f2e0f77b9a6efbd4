"""The page, in a browser."""

import csv
import json
import re
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from deepcuts import Client, Filter, Seed, Track
from deepcuts_cli.playground.choices import ALGORITHMS
from deepcuts_core.metrics.ranking import Estimate
from deepcuts_core.reports.plots import svg
from deepcuts_core.reports.report import Report, Section, Table
from tests.cli.playground.awkward import MARKUP, QUOTED_ID
from tests.harness.node import Node, recommended
from tests.harness.processes import free_address
from tests.harness.tables import import_directly
from tests.harness.trained import households, train_quickly


def column(page, side):
    return page.get_by_role("region", name=f"{side} list")


def titles(response):
    return [entry.track.title for entry in response.recommendations]


def pick(page, words):
    page.get_by_label("Find a track").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator("#compare ol > li").first).to_be_visible()


def soon(page, expectation, *arguments):
    """Hurries the page's clock, so that no test waits for its next look at the catalogue."""
    for _ in range(200):
        page.clock.fast_forward(2000)
        with suppress(AssertionError):
            return expectation(*arguments, timeout=150)
    return expectation(*arguments)


def link(*fields):
    return f"#{urlencode(fields)}"


def in_plain_words(page):
    return not re.search(r"`|[A-Z]{2,}_[A-Z]+", page.locator("body").inner_text())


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


def test_a_double_click_on_next_pair_casts_no_vote(visit, trained, fiction, votes):
    page = visit(trained.client, link(("like", fiction.seeds[0]), ("mode", "blind")))
    page.get_by_role("button", name="No preference").click()
    expect(page.locator("#tally")).to_contain_text("1 vote.")
    page.get_by_role("button", name="Next pair").click()
    expect(page.get_by_role("button", name="I prefer B")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("button", name="No preference").click()
    expect(page.locator("#tally")).to_contain_text("2 votes.")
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
    assert in_plain_words(page)


def test_the_page_waits_for_a_server_and_for_tracks_and_outlasts_an_outage(
    visit, serve, redis_server, capsys
):
    with Client(address := free_address()) as client:
        page = visit(client)
        trouble = expect(page.locator("#trouble"))
        trouble.to_contain_text(f"The deepcuts server at {address} is not answering")
        assert in_plain_words(page)
        assert f"no deepcuts server answers at {address}" in capsys.readouterr().out
        with closing(Node(location := redis_server.location(), listen=address)) as node:
            soon(page, trouble.to_contain_text, "“deepcuts import PATH”")
            node.client.upsert_tracks([Track(track_id="untitled"), Track(track_id="other", title="Other")])
            soon(page, expect(page.get_by_label("Pick untitled")).to_be_visible)
        page.get_by_label("Pick untitled").click()
        page.get_by_label("Find a track").fill("other")
        for part in (column(page, "First"), page.locator("#search-note")):
            expect(part).to_contain_text("is not answering")
        serve(location, listen=address)
        soon(page, expect(page.locator("body")).not_to_contain_text, "is not answering")
        expect(column(page, "First").locator(".title")).to_have_text(["Other"])
        expect(page.locator("#matches .title")).to_have_text(["Other"])


def test_training_and_tagging_show_without_a_reload(visit, serve, redis_server):
    import_directly(location := redis_server.location(), households())
    client = serve(location).client
    page = visit(client, link(("like", "a0")))
    first = column(page, "First")
    expect(first.get_by_role("combobox")).to_contain_text("Blend (not trained)")
    train_quickly(client)
    soon(page, expect(first.get_by_role("combobox")).to_have_value, "blend")
    expect(first.get_by_role("combobox")).not_to_contain_text("not trained")
    expect(first).to_have_attribute("aria-busy", "false")
    first.locator("summary").first.click()
    best = recommended(client.recommend("a0", algorithm="blend"))[0]
    client.upsert_tracks([Track(track_id=best, language="sv")])
    soon(page, expect(first.locator(".badge:not(.shared)")).to_have_text, ["Swedish"])
    expect(page.get_by_role("checkbox", name="Swedish")).to_be_attached()
    expect(first.locator("details[open]")).to_have_count(1)


def test_a_link_gives_another_browser_the_same_choices_and_lists(visit, awkward):
    page = visit(awkward.client)
    pick(page, "seed")
    page.get_by_label("Find a track").fill(mood := "<b>other</b> & more #1")
    page.get_by_role("button", name="as a mood or playlist title").click()
    column(page, "First").get_by_label("Dislike =1+1").click()
    page.get_by_role("checkbox", name="English").check()
    page.get_by_label("Intent").select_option("next")
    page.get_by_label("Discovery").fill("0")
    page.get_by_label("Second algorithm").select_option("tf")
    page.get_by_label("Tracks in a list").select_option("20")
    expect(page).to_have_url(re.compile("length=20"))
    shared = urlsplit(page.url).fragment

    # Another port is another site, which has nothing of the first but the link.
    page = visit(awkward.client, f"#{shared}")
    expect(page.locator("#seeds .title")).to_have_text([f"Seed {MARKUP}", mood, "=1+1"])
    expect(page.locator("#seeds .disliked")).to_contain_text("=1+1")
    expect(page.get_by_role("checkbox", name="English")).to_be_checked()
    chosen = {"Intent": "next", "Discovery": "0", "Second algorithm": "tf", "Tracks in a list": "20"}
    for label, value in chosen.items():
        expect(page.get_by_label(label)).to_have_value(value)
    expect(column(page, "First").locator(".title")).to_have_text(["Long" * 60])
    page.get_by_text("Skip to the results").press("Enter")
    expect(page.locator("#results")).to_be_focused()
    assert (urlsplit(page.url).fragment, page.locator("main :is(img, b, i, u)").count()) == (shared, 0)


def test_a_link_keeps_only_what_the_page_offers(visit, sample):
    odd = {"title": "x", "user_id": "ann", "token": "s3cret", "mode": '"]', "discovery": "9", "length": "-1"}
    page = visit(
        sample.client, link(*odd.items(), ("algorithm", "random"), ("like", "tutu"), ("like", "tutu"))
    )
    expect(page.locator("#seeds .title")).to_have_text(["Tutu"])
    expect(column(page, "First").locator(".title")).to_have_count(6)
    assert urlsplit(page.url).fragment == "like=tutu&title=Tutu&artist=Miles+Davis"
    page.evaluate("location.hash = 'like=naima'")
    expect(page.locator("#seeds .title")).to_have_text(["Naima"])


def test_a_seed_follows_its_name_when_its_id_stands_for_another_track(visit, client):
    moved = ("like", "tutu"), ("title", "Naima"), ("artist", "John Coltrane")
    lost = ("like", "blue"), ("title", MARKUP), ("artist", "Miles Davis")
    page = visit(client, link(*moved, *lost))
    expect(page.locator("#gone")).to_contain_text(f"no longer has it: “{MARKUP}”")
    expect(page.locator("#seeds .title")).to_have_text(["Naima"])
    expect(column(page, "First").locator(".title")).to_have_text(titles(client.recommend("naima")))
    client.upsert_tracks([Track(track_id="naima", title="Another Song")])
    soon(page, expect(page.locator("#gone")).to_contain_text, "“Naima”")
    expect(page.locator("#seeds li")).to_have_count(0)


def test_a_mood_is_a_seed_and_one_that_matches_nothing_says_so(visit, trained):
    page = visit(trained.client)
    page.get_by_label("Find a track").fill("sea shanty")
    page.get_by_role("button", name="Use “sea shanty” as a mood").click()
    expected = trained.client.recommend(Seed(text="sea shanty"), algorithm="blend", page_size=10)
    expect(column(page, "First").locator(".title")).to_have_text(titles(expected))
    page = visit(trained.client, link(("text", "qqqq")))
    expect(column(page, "First").get_by_role("alert")).to_have_text(
        "No playlist title or tag matches “qqqq”. "
        "Nothing goes with your choices, so these are just popular tracks."
    )


def test_a_short_or_empty_list_says_why(visit, sample):
    page = visit(sample.client, link(("like", "so-what")))
    first, second = (expect(column(page, side).get_by_role("alert")) for side in ("First", "Second"))
    first.to_contain_text(
        "popular tracks fill the list. The list is short because the catalogue has no other"
    )
    second.to_contain_text("short because this walk follows only your seeds’ strongest tags")
    page.get_by_role("checkbox", name="Japanese").check()
    second.to_contain_text("empty because this walk")
    page.get_by_role("checkbox", name="Japanese").uncheck()
    page.get_by_role("checkbox", name="Instrumental").check()
    for alert in (first, second):
        alert.to_have_text("The list is empty because the catalogue has no other tracks in these languages.")


def test_a_download_is_the_list_on_screen_after_the_catalogue_has_changed(visit, client):
    page = visit(client, link(("like", "so-what")))
    rows = column(page, "First").locator(".title")
    expect(rows).to_have_count(6)
    page.route("**/api/catalogue", lambda route: route.abort())
    client.replica(min_revision=client.delete_tracks(["blue"]))
    with page.expect_download() as download:
        column(page, "First").get_by_label("Download CSV").click()
    saved = [row["title"] for row in csv.DictReader(download.value.path().read_text().splitlines())]
    assert (saved, "Blue in Green" in saved) == (rows.all_text_contents(), True)


def test_search_offers_more_matches_until_there_are_none(visit, trained):
    page = visit(trained.client)
    matches, more = page.locator("#matches .title"), page.get_by_role("button", name="Show more matches")
    page.get_by_label("Find a track").fill("rock")
    expect(matches).to_have_count(20)
    more.click()
    expect(matches).to_have_text([track.title for track in trained.client.search("rock", page_size=40)])
    expect(page.locator("#matches li").nth(20).get_by_role("button").first).to_be_focused()
    page.get_by_label("Find a track").fill("ninguem")
    expect(matches).to_have_text([track.title for track in trained.client.search("ninguem")])
    expect(more).to_be_hidden()


def test_the_blind_test_deals_no_list_that_it_has_named(visit, trained, fiction):
    page, named = visit(trained.client, link(("like", fiction.seeds[0]), ("mode", "blind"))), []
    question = page.locator("#question")
    for _ in range(len(ALGORITHMS) + 1):
        expect(question).to_contain_text(re.compile("Which|no pair"))
        if "no pair" in question.text_content():
            break
        page.get_by_role("button", name="I prefer A").click()
        expect(question).to_contain_text("You preferred")
        named += [tuple(page.locator(f"#list-{side} .title").all_text_contents()) for side in "ab"]
        page.get_by_role("button", name="Next pair").click()
    assert len(set(named)) == len(named) >= 4
    expect(page.locator("#blind").get_by_role("alert")).to_contain_text("Change the seeds for a new pair")


def test_one_track_against_one_is_not_put_to_the_vote(visit, awkward):
    page = visit(awkward.client, link(("like", "markup"), ("language", "en"), ("mode", "blind")))
    expect(page.locator("#blind").get_by_role("alert")).to_contain_text("at least 5 tracks")
    expect(page.locator("#ballot").get_by_role("button")).to_have_count(0)


def test_reasons_show_whole_at_1280_px_and_only_the_demo_is_called_fictional(visit, trained, fiction):
    for fictional in (True, False):
        page = visit(trained.client, link(("like", fiction.seeds[0])), fictional=fictional)
        page.set_viewport_size({"width": 1280, "height": 800})
        expect(column(page, "First").locator("summary")).to_have_count(10)
        expect(page.get_by_text("fictional catalogue")).to_be_visible(visible=fictional)
    hidden = "all => all.map(one => one.scrollWidth - one.clientWidth + one.scrollHeight - one.clientHeight)"
    assert set(page.locator("summary").evaluate_all(hidden)) == {0}


def test_a_report_fits_a_phone_and_follows_dark_mode(browser, tmp_path):
    header = ["Ranker", *(f"Measure {number}" for number in range(8))]
    table = Table(
        "rankers", header, [[name, *[Estimate(0.5, 0.4, 0.6)] * 8] for name in "AB"], marks={"B": "winner"}
    )
    section = Section("Mix", ["Run `deepcuts train`."], svg(lambda axes: axes.plot([1, 2]), "x", "y"), table)
    path = Report("Rankers", {"Split": "long" * 50}, ["long" * 50], [section]).write(tmp_path)
    with browser.new_context(viewport={"width": 360, "height": 700}, color_scheme="dark") as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 64
        expect(page.locator("svg")).to_have_css("filter", re.compile("invert"))
        expect(page.locator("code")).to_have_text("deepcuts train")
        page.locator("td.number").last.scroll_into_view_if_needed()
        expect(page.get_by_role("cell", name="B winner")).to_be_in_viewport(ratio=0.9)
