"""Every view, in a real browser."""

import re
from itertools import combinations
from urllib.parse import urlencode

import numpy as np
import pytest

import wordvane as wv

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.slow

HOSTILE = "<img/src=x/onerror=alert(1)>"
TYPED = "<img src=x onerror=alert(1)>"
SENTENCES = f"t0w1 {HOSTILE} bank t0w2\nt0w3 bank t0w4\nt1w1 银行 bank t1w2\n😀 t2w1 solo t3w1 {TYPED}"
VIEWS = {
    "search": {"word": HOSTILE},
    "map": {"around": HOSTILE, "size": 100},
    "analogies": {"a": HOSTILE, "b": "银行", "c": "t0w2"},
    "axis": {"left": HOSTILE, "right": "银行"},
    "inside": {"word": HOSTILE, "model": "sub.wv"},
    "sentences": {"text": SENTENCES, "word": "bank"},
    "models": {"word": HOSTILE.replace("1", "2"), "model": "sub.wv"},
}


@pytest.fixture
def plain(model_folder):
    return wv.load(model_folder / "plain.wv")


@pytest.fixture
def visit(page, address):
    def go(view, **state):
        page.goto("about:blank")
        page.goto(f"{address}#/{view}?{urlencode(state)}")
        expect(page.locator("#result")).to_have_attribute("aria-busy", "false")

    return go


def rows(within):
    return within.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def scatter(page, expression):
    page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator("canvas").evaluate(f"canvas => {{ const s = canvas.scatter; return {expression}; }}")


def test_search_completes_by_keyboard_and_shows_the_librarys_numbers(page, visit, plain):
    visit("search")
    expect(page.locator(".empty a").first).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("BA")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text([re.compile("^bank")])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h2").first).to_have_text("bank")
    hits = plain.most_similar("bank", 16)
    assert rows(page) == [[word, "", f"{score:.3f}", f"{plain.count(word):,}"] for word, score in hits]


def test_a_click_moves_on_and_back_and_bookmarks_work(page, visit, plain):
    visit("search", word="bank", k=10)
    near = plain.most_similar("bank")[1][0]
    page.get_by_role("link", name=near, exact=True).click()
    expect(page.locator("h2").first).to_have_text(near)
    page.locator("#model").select_option("sub.wv")
    expect(page).to_have_url(re.compile("model=sub.wv"))
    page.reload()
    expect(page.locator("#model")).to_have_value("sub.wv")
    expect(page.locator("tbody tr")).to_have_count(10)
    page.go_back(), page.go_back()
    expect(page.locator("h2").first).to_have_text("bank")
    expect(page.get_by_label("Word", exact=True)).to_have_value("bank")
    expect(page.locator("#model")).to_have_value("plain.wv")


def test_an_unknown_word_gets_suggestions(page, visit):
    visit("axis", left="t0w1, bnak", right="solo")
    expect(page.get_by_role("alert")).to_contain_text("does not know “bnak”")
    page.get_by_role("link", name="bank", exact=True).click()
    expect(page.get_by_label("Left pole")).to_have_value("t0w1, bank")
    expect(page.locator("tbody tr")).to_have_count(20)


def test_an_unknown_word_leads_to_a_model_that_has_it(page, explore, model_folder, animals, tmp_path):
    animals.save(tmp_path / "animals.wv")
    with explore(model_folder / "plain.wv", tmp_path / "animals.wv", "--port", 0) as (address, _):
        page.goto(f"{address}#/search?word=dog")
        page.get_by_role("alert").get_by_role("link", name="animals.wv").click()
        expect(page.locator("tbody tr")).to_have_text([re.compile("cat"), re.compile("apple")])


def test_waiting_and_a_lost_server_are_shown(page, visit):
    visit("search")
    held = []
    page.route("**/api/neighbours", lambda route: held.append(route))
    page.locator(".empty a").first.click()
    expect(page.locator("#status")).to_have_text("Working…")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/api/neighbours")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("tbody tr")).to_have_count(16)


def test_the_map_pans_zooms_and_opens_a_word(page, visit, plain):
    visit("map")
    assert scatter(page, "s.points") == pytest.approx(wv.map_words(plain, size=1_000).points, abs=1e-4)
    box = page.locator("canvas").bounding_box()
    start = scatter(page, "s.x")
    labelled = scatter(page, "s.labels.length")
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down(), page.mouse.move(box["x"] + 50, box["y"] + 20), page.mouse.up()
    assert scatter(page, "s.x") == pytest.approx(start - 30 / scatter(page, "s.fit"))
    page.mouse.wheel(0, -1_500)
    expect(page).to_have_url(re.compile(r"at=.*%2C.*%2C([5-9]|\d\d)"))  # x, y and the zoom, once it has settled
    zoom = scatter(page, "s.zoom")
    assert zoom > 5
    assert scatter(page, "s.labels.length") > labelled
    page.reload()
    assert scatter(page, "s.zoom") == pytest.approx(zoom, rel=1e-3)
    page.get_by_role("button", name="Show all").click()
    box = page.locator("canvas").bounding_box()  # the click scrolled the page
    x, y = scatter(page, "s.spots[s.words.indexOf('bank')].map((at, axis) => at + s.shift[axis])")
    page.mouse.move(box["x"] + x, box["y"] + y)
    expect(page.locator(".tip")).to_have_text(f"bank · used {plain.count('bank'):,} times")
    page.mouse.click(box["x"] + x, box["y"] + y)
    expect(page.locator("h2").first).to_have_text("bank")


@pytest.mark.parametrize("size", [100, 1_000])
def test_the_maps_labels_never_collide(page, visit, size):
    visit("map", size=size)
    for _ in range(3):
        boxes = scatter(page, "s.labels.map(box => [box.x, box.y, box.x + box.width, box.y + box.height])")
        assert len(boxes) > 4
        assert not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(boxes, 2))
        page.get_by_role("button", name="Zoom in").click(click_count=2)


def test_the_map_works_by_keyboard_and_by_tsne(page, visit, plain):
    visit("map", find="solo", method="tsne")
    words, points = scatter(page, "[s.words, s.points]")
    assert words[scatter(page, "s.chosen")] == "solo"
    distances = np.linalg.norm(np.array(points)[:, None] - points, axis=2) + 1e9 * np.eye(len(points))
    assert np.mean([word[:2] == words[i][:2] for word, i in zip(words, distances.argmin(axis=1), strict=True)]) > 0.9
    before = scatter(page, "s.x")
    page.locator("canvas").press("ArrowRight")
    assert scatter(page, "s.x") > before
    for key in ("n", "n", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2").first).to_have_text(plain.words[1])


def test_an_analogy_is_two_equal_arrows(page, visit, plain):
    visit("analogies")
    for label, word in zip(("As", "is to", "so is this to what?"), ("t0w1", "t1w1", "t2w1"), strict=True):
        page.get_by_label(label, exact=True).fill(word)
    page.keyboard.press("Enter")
    expect(page.locator("svg .arrow")).to_have_count(2)
    answers = [word for word, _ in plain.analogy("t0w1", "t1w1", "t2w1", 8)]
    assert [row[0] for row in rows(page)] == answers
    expect(page.locator("svg text")).to_have_text(["t0w1", "t1w1", "t2w1", re.compile(re.escape(answers[0][:5]))])
    shapes = page.locator("svg .arrow").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect()).map(box => [box.width, box.height])"
    )
    assert shapes[0] == pytest.approx(shapes[1], abs=4)


def test_words_are_placed_on_an_axis(page, visit, plain):
    visit("axis", left="t0w1, t0w2", right="t1w1，t1w2", words="银行, bank, nothing, t0w9")
    places = wv.Axis(plain, ["t0w1", "t0w2"], ["t1w1", "t1w2"]).place(["银行", "bank", "t0w9"])
    assert [(row[0], row[2]) for row in rows(page)] == [
        (one.word, f"{one.position:.2f}".replace("-", "−")) for one in places
    ]
    expect(page.locator("#result")).to_contain_text("left out: nothing")
    first, *_, last = (one.bounding_box() for one in page.locator(".track > div").all())
    assert first["x"] + first["width"] == pytest.approx(last["x"], abs=1)


def test_inside_a_word_are_its_senses_atoms_and_ngrams(page, visit, model_folder):
    visit("inside", word="bank")
    expect(page.locator("h2")).to_have_text(["The senses of bank", "The atoms of bank"])
    shares = [f"{sense.share:.0%}" for sense in wv.senses.load(model_folder / "found.senses").senses("bank")]
    expect(page.locator(".card").first.locator("strong")).to_have_text(shares)
    expect(page.locator("mark")).to_have_text(["bank"] * 4)
    visit("inside", word="banks", model="sub.wv")
    expect(page.locator(".ngrams p span:first-child")).to_have_text(wv.load(model_folder / "sub.wv").ngrams("banks"))
    expect(page.locator("#result")).to_contain_text("made from its n-grams")


def test_sentences_show_uses_attention_and_entities(page, visit, model_folder):
    visit("sentences")
    page.get_by_label("Word to follow").fill("bank")
    page.get_by_label("Sentences, one on each line").fill(SENTENCES)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".uses mark")).to_have_text(["bank"] * 3)
    expect(page.locator(".uses li").last).to_contain_text("Sense 2 of found.senses")
    expect(page.locator("#result")).to_contain_text("It is not in “😀")
    cosines = rows(page.get_by_role("group", name="Cosines"))[0]
    assert float(cosines[2]) > float(cosines[3].replace("−", "-"))
    expect(page.locator("mark", has_text="solo")).to_have_text("soloPER")
    page.get_by_label("Sentence", exact=True).select_option("2")
    expect(page.get_by_role("group", name="Attention").locator("tbody tr")).to_have_count(3)
    page.get_by_label("Head").focus()
    page.keyboard.press("ArrowDown")
    weights = wv.contextual.load(model_folder / "tiny.wvt").attention("t0w3 bank t0w4", layer=1).of(1)
    expect(page.get_by_role("group", name="Attention").locator("td")).to_have_text(
        [f"{one:.2f}" for one in weights.flat]
    )
    expect(page.get_by_label("Head")).to_be_focused()


def test_models_stand_side_by_side(page, visit, model_folder):
    visit("models", word="bank")
    for column, name in zip(page.locator(".columns").first.locator(".card").all(), ("plain.wv", "sub.wv"), strict=True):
        assert [row[0] for row in rows(column)] == [
            word for word, _ in wv.load(model_folder / name).most_similar("bank", 12)
        ]
    points = page.locator("polyline").evaluate_all("all => all.map(line => line.points.length)")
    assert points == [10, 3, 10, 10]
    expect(page.locator(".facts").nth(1)).to_contain_text("fasttext")


@pytest.mark.parametrize("view", VIEWS)
def test_markup_stays_text_and_every_view_fits_a_phone(page, visit, view):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(view, **VIEWS[view])
    expect(page.get_by_role("alert")).to_have_count(0)
    assert HOSTILE in (scatter(page, "s.words") if view == "map" else page.locator("#result").text_content())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("main img").count() == 0
    visit(view, **dict.fromkeys([*VIEWS[view].keys() - {"size", "model"}], TYPED + "?"))
    assert "onerror" in page.locator("#result").text_content()


def test_the_theme_follows_the_system_until_it_is_switched(page, visit):
    def brightness():
        scatter(page, "0")
        return page.locator("canvas").evaluate("canvas => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[0]")

    page.emulate_media(color_scheme="dark")
    visit("search", word="bank")
    assert brightness() < 50
    page.get_by_role("button", name="Switch between light and dark").click()
    assert brightness() > 240
    page.reload()
    assert brightness() > 240


def test_views_say_what_they_lack(page, explore, animals, tmp_path):
    animals.save(tmp_path / "animals.wv")
    with explore(tmp_path / "animals.wv", "--port", 0) as (address, _):
        for view, advice in {
            "inside": "--method fasttext",
            "sentences": "--contextual",
            "models": "keeps no losses",
        }.items():
            page.goto(f"{address}#/{view}?word=cat")
            expect(page.locator("#result")).to_contain_text(advice)


def test_what_was_typed_survives_a_change_of_model_or_tab(page, visit):
    visit("axis", left="t0w1", right="t1w1")
    page.get_by_label("Words to place").fill("bankk, 1,000")
    page.locator("#model").select_option("sub.wv")
    expect(page.locator(".warning")).to_contain_text("made up from n-grams: “bankk”")
    expect(page.locator("#result")).to_contain_text("left out: 1,000.")
    page.get_by_role("link", name="Search").click()
    expect(page.locator("h1")).to_have_text("Search")
    page.get_by_role("link", name="Axis").click()
    expect(page.get_by_label("Words to place")).to_have_value("bankk, 1,000")
