"""Reviews over HTTP, with the real model: sentences out, corrections in, and the file again."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from babel.messages.pofile import read_po

from tests.support.firefox import real_firefox_bundle
from tests.support.office import run, word_file
from tests.support.pdf import extracted, flowed, paragraph
from tests.support.server import running_server, wait_until

ANA = {"Authorization": "Bearer key-of-ana"}
TWO = "The house is big. The garden is small."


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request):
    settings = {"api_key": ["key-of-ana", "key-of-ben"]}
    if request.param == "postgresql":
        settings["database_url"] = request.getfixturevalue("postgresql").new_database()
    with running_server([real_firefox_bundle("enpt")], **settings) as server:
        server.client.headers.update(ANA)
        yield server


class Review:
    def __init__(self, server, name, content, **fields):
        self.client = client = server.client
        file = name, content.encode() if isinstance(content, str) else content
        form = {"source": "en", "target": "pt", "review": "true"} | fields
        job = (
            f"/documents/{client.post('/documents', files={'file': file}, data=form).json()['id']}"
        )
        wait_until(lambda: client.get(job).json()["status"] in ("done", "error"))
        self.machine_file = client.get(f"{job}/result").content
        self.path = f"/reviews/{client.get(job).json()['review']}"
        client.delete(job)

    @property
    def sentences(self):
        return self.client.get(f"{self.path}/sentences").json()["sentences"]

    @property
    def file(self):
        return self.client.get(f"{self.path}/result").raise_for_status().content

    def correct(self, translations, memory=None):
        edits = [{"number": n, "translation": t, "approved": True} for n, t in translations.items()]
        reply = self.client.patch(self.path, json={"sentences": edits, "memory": memory})
        return {each["number"]: each["error"] for each in reply.json()["refused"]}

    def shout(self, memory=None):
        """Corrects every sentence into capitals."""
        loud = {
            each["number"]: [p.upper() if isinstance(p, str) else p for p in each["translation"]]
            for each in self.sentences
        }
        assert self.correct(loud, memory) == {}


def shown(sentence, side="source"):
    chips = sentence["chips"]
    return "".join(p if isinstance(p, str) else f"‹{chips[p]['label']}›" for p in sentence[side])


FILES = {
    "a.txt": (f"{TWO}\r\n\r\n- Hello, {{name}}!\r\n", ["Hello, ‹{name}›!"]),
    "a.html": (
        f'<p title="A door">{TWO} Read <a href="/x">the rules</a> &amp; go.</p>',
        ["A door", "Read ‹a›the rules‹a› & go."],
    ),
    "a.md": (f"# Welcome\n\n{TWO} Run `make` **now**.\n", ["Run ‹make› ‹**›now‹**›."]),
    "a.srt": (
        f"1\n00:00:01,000 --> 00:00:03,000\n{TWO}\n\n2\n00:00:04,000 --> 00:00:05,000\n"
        "I said that\n\n3\n00:00:05,000 --> 00:00:06,000\nwe should go home.\n",
        ["I said that we should go home."],
    ),
    "a.json": (
        json.dumps({"a": TWO, "b": "{n, plural, one {# file} other {# files}}", "c": "&Open"}),
        ["‹#› file", "Open"],
    ),
    "a.yml": (
        f'en:\n  a: "{TWO}"\n  b_html: "Be <b>quick</b> &amp; safe"\n',
        ["Be ‹b›quick‹b› & safe"],
    ),
    "a.csv": (f'id,text\n1,"{TWO}"\n2,"Wait, please"\n', ["Wait, please"]),
    "a.xml": (
        f'<resources><string name="a">{TWO}</string>'
        '<string name="b">Hi, %1$s!</string></resources>',
        ["Hi, ‹%1$s›!"],
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_cut_corrected_and_remembered(server, name):
    content, expected = FILES[name]
    review = Review(server, name, content)
    sources = [shown(each).removeprefix("- ") for each in review.sentences]
    assert {"The house is big.", "The garden is small.", *expected} <= set(sources)
    assert review.file == review.machine_file
    review.shout(memory=name)
    assert "A CASA É GRANDE. O JARDIM É PEQUENO." in review.file.decode()
    again = Review(server, name, content, memory=name)
    assert again.machine_file == review.file
    assert all(each["from_memory"] for each in again.sentences)


def test_a_word_file_keeps_its_formatting_around_corrected_words(server):
    content = word_file(run("Press ") + run("Save", "<w:b/>") + run(" now. It is quick."))
    review = Review(server, "a.docx", content)
    assert review.correct({0: ["Carregue já em ", 0, "Guardar <&>", 1, "."]}) == {}
    runs = docx.Document(io.BytesIO(review.file)).paragraphs[0].runs
    assert [each.text for each in runs if each.bold] == ["Guardar <&>"]
    assert "".join(each.text for each in runs).startswith("Carregue já em Guardar <&>. É")


def test_a_file_in_two_languages_keeps_what_is_translated_already(server):
    kept = "A minha irmã comprou ontem um carro novo, e está muito contente com ele."
    review = Review(server, "a.txt", f"{kept}\n\n{TWO} We all like it very much.", source="auto")
    assert review.file.decode().startswith(f"{kept}\n\nA casa é grande.")
    assert [each["reusable"] for each in review.sentences] == [False, True, True, True]


def test_plural_forms_with_one_source_are_remembered_only_if_they_agree(server):
    content = "en:\n  a:\n    one: One file\n    other: '%{count} files'\n"
    review = Review(server, "a.yml", content)
    first, second = review.sentences[-1]["twins"]
    for word, entries in [(" de ficheiros", 0), (" ficheiros", 1)]:
        review.correct({first: [0, word], second: [0, " ficheiros"]}, memory="plurals")
        assert server.client.get("/memories/plurals").json().get("entry_count", 0) == entries


def test_only_an_entry_that_is_approved_whole_stops_being_fuzzy(server):
    plural = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    review = Review(
        server, "a.po", f'msgid "Yes"\nmsgstr ""\n\nmsgid "{TWO}"\nmsgstr ""\n\n{plural}'
    )

    def fuzzy():
        return [each.fuzzy for each in read_po(io.BytesIO(review.file)) if each.id]

    review.correct({0: ["Pois"], 1: ["Que casarão."], 3: [0, " ficheiro"]})
    assert fuzzy() == [False, True, True]
    review.shout()
    assert fuzzy() == [False] * 3


def test_a_tagged_sentence_gets_its_own_correction_and_not_a_later_ones(server):
    content = "<p>Go to <b>step</b> 1 now.</p><p>Go to <b>step</b> 2 now.</p>"
    review = Review(server, "a.html", content)
    review.correct({0: ["Primeiro ", 0, "passo", 1], 1: ["Segundo ", 0, "passo", 1]}, memory="own")
    assert Review(server, "a.html", content, memory="own").machine_file == review.file


def test_a_pdf_is_written_again(server):
    review = Review(server, "a.pdf", flowed([paragraph(TWO)]))
    review.correct({1: ["O quintal é miúdo."]})
    assert extracted(review.file) == "A casa é grande. O quintal é miúdo."


def test_a_correction_that_would_break_the_file_is_refused_and_the_others_stay(server):
    review = Review(
        server,
        "a.po",
        'msgid "Copy %s to <b>%d</b> folders"\nmsgstr ""\n\nmsgid "Yes"\nmsgstr ""\n',
    )
    assert [chip["code"] for chip in review.sentences[0]["chips"]] == ["%s", "<b>", "%d", "</b>"]
    for pieces, fault in [
        (["a", 1, 2, 3], "%s is missing"),
        (["a", 0, 0, 1, 2, 3], "twice"),
        (["a", 0, 3, 2, 1], "out of place"),
        (["a", 1, 2, 3, 0], "keep their order"),
        (["a %x", 0, 1, 2, 3], "%x is typed as text"),
        (["a\n", 0, 1, 2, 3], "line end"),
        ([" ", 0, 1, 2, 3], "empty"),
        (["a", 0, 1, 2, 3, 4], "4 chips"),
        (["a" * 2000, 0, 1, 2, 3], "may have"),
    ]:
        [(number, error)] = review.correct({0: pieces, 1: ['"Pois"']}).items()
        assert (number, fault in error) == (0, True), error
    assert "no sentence" in review.correct({9: ["a"]})[9]
    assert review.sentences[0]["correction"] is None
    assert r'msgstr "\"Pois\""' in review.file.decode()


def test_of_simultaneous_edits_one_is_stored_and_the_others_are_told_of_it(server):
    review = Review(server, "a.txt", TWO)

    def send(text):
        edit = {"number": 0, "translation": [text], "was": ["A casa é grande."], "approved": True}
        reply = server.client.patch(review.path, json={"sentences": [edit], "memory": "race"})
        return [(each["code"], each["stored"]) for each in reply.json()["refused"]]

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(send, "abcdef"))
    [won] = review.sentences[0]["correction"]
    assert sorted(replies) == [[], *[[("stale_edit", [won])]] * 5]
    assert send(won) == []  # after a lost reply
    assert server.client.get("/memories/race/entries").json()["entries"][0]["target"] == won


def test_alternatives_have_the_chips_and_cost_nothing(server):
    review = Review(server, "a.html", "<p>Please <b>check</b> the {count} items again.</p>")
    used = server.client.get("/v2/usage").json()
    found = server.client.get(f"{review.path}/sentences/0/alternatives").json()["alternatives"]
    assert len(found) > 1
    assert all(review.correct({0: pieces}) == {} for pieces in found)
    assert server.client.get("/v2/usage").json() == used


def test_a_review_is_its_keys_alone_and_is_kept_once_it_is_begun(server):
    review = Review(server, "a.txt", TWO)
    client, ben = server.client, {"Authorization": "Bearer key-of-ben"}
    before = client.get(review.path).json()
    assert before["id"] not in client.get("/reviews").text
    review.correct({1: ["Sim."]})
    after = client.get("/reviews").json()["reviews"][0]
    assert (after["sentences"], after["corrected"], after["approved"]) == (2, 1, 1)
    assert after["expires"][:10] > before["expires"][:10]
    assert client.get("/reviews", headers=ben).json() == {"reviews": []}
    for method, path in [("GET", "/result"), ("GET", "/sentences"), ("PATCH", ""), ("DELETE", "")]:
        reply = client.request(method, review.path + path, headers=ben)
        assert (reply.status_code, reply.json()["code"]) == (404, "review_not_found")
    assert client.get(review.path.replace("reviews", "documents")).status_code == 404
    assert client.delete(review.path).status_code == 204
    assert client.get(review.path).status_code == 404


def test_another_replica_carries_a_review_on(database_url):
    bundle = real_firefox_bundle("enpt")
    with running_server([bundle], database_url=database_url) as first:
        review = Review(first, "a.txt", TWO)
        review.correct({0: ["Que casarão."]})
    with running_server([bundle], database_url=database_url) as second:
        review.client = second.client
        assert review.file.decode() == "Que casarão. O jardim é pequeno."
        page = second.client.get(f"{review.path}/sentences?limit=1").json()
        assert (len(page["sentences"]), page["next_cursor"]) == (1, 1)
        # Without keys, only someone who knows its id finds it.
        assert second.client.get("/reviews").json() == {"reviews": []}
        listed = second.client.get("/reviews", params={"ids": review.path.rpartition("/")[2]})
        assert listed.json()["reviews"][0]["corrected"] == 1
