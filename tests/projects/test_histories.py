"""Random histories of edits, reverts, branches and kills, held against the merge's three rules.

Each source sentence has a number, such as s17, which a translation repeats. Each edit of a
person's adds a mark, such as h4. So the files alone show what stands where, and what is gone.
`HISTORIES=100` runs that many in each format, and `HISTORIES=100:200` the next hundred.
"""

import io
import json
import os
import random
import re
import shutil
import subprocess
import zipfile
from itertools import count, product
from pathlib import Path

import pytest

from tests.projects.conftest import git

SEEDS = range(*map(int, os.environ.get("HISTORIES", "2").split(":")))
ONCE_FAILED = [("md", 10), ("md", 178), ("md", 342), ("md", 408), ("docx", 63), ("json", 87)]
if "HISTORIES" in os.environ:
    ONCE_FAILED = []
STATE = "docs/.dragoman.json"
WORDS = ["red", "door", "opens", "slowly", "under", "seven", "quiet", "stars", "while", "birds"]
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
MAIN = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
RELATIONSHIPS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="a" Type="{MAIN}" Target="word/document.xml"/></Relationships>'
)


def write_word(passages):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for _, text in passages)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": RELATIONSHIPS,
            "word/document.xml": f'<w:document xmlns:w="{W}"><w:body>{body}</w:body></w:document>',
        }.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()


def read_word(data):
    body = zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml").decode()
    return [(None, re.sub("<.*?>", "", each)) for each in re.findall("<w:p>(.*?)</w:p>", body)]


# How each format writes and reads a list of keys and texts.
FORMATS = {
    "json": (
        lambda passages: json.dumps(dict(passages), indent=0).encode(),
        lambda data: list(json.loads(data).items()),
    ),
    "md": (
        lambda passages: ("\n\n".join(text for _, text in passages) + "\n").encode(),
        lambda data: [(None, text) for text in data.decode().strip().split("\n\n")],
    ),
    "docx": (write_word, read_word),
}


def numbers(text):
    return re.findall(r"\bs\d+", text.lower())


def marks(text):
    return set(re.findall(r"\bh\d+", text))


def sentences(text):
    return re.split(r"(?<=[.!]) ", text)


def differences(old, new):
    """The numbers in the passages that differ. A move also shifts all those that it passes."""
    shared = set(old) & set(new)
    orders = ([text for text in side if text in shared] for side in (old, new))
    shifted = [one for one, other in zip(*orders, strict=False) if one != other]
    return set(numbers(" ".join([*(set(old) ^ set(new)), *shifted])))


class History:
    def __init__(self, project, kind, seed, monkeypatch):
        self.project, self.kind, self.monkeypatch = project, kind, monkeypatch
        self.rng, self.counter = random.Random(f"{kind} {seed}"), count()
        # For choices that only some outcomes call for, which must not shift the later edits.
        self.chance = random.Random(seed)
        self.versions = []  # of the source
        self.write("en", [self.new_passage() for _ in range(7)])
        git("init", "-b", "main")
        self.run()

    def read(self, language):
        path = Path("docs", language, f"a.{self.kind}")
        return FORMATS[self.kind][1](path.read_bytes()) if path.exists() else []

    def texts(self):
        return [text for language in ("en", "de") for _, text in self.read(language)]

    def write(self, language, passages):
        Path("docs", language).mkdir(parents=True, exist_ok=True)
        Path("docs", language, f"a.{self.kind}").write_bytes(FORMATS[self.kind][0](passages))

    def new_sentence(self):
        return f"The s{next(self.counter)} {' '.join(self.rng.sample(WORDS, 4))}."

    def new_passage(self):
        text = " ".join(self.new_sentence() for _ in range(self.rng.choice([1, 1, 2, 3])))
        return f"k{next(self.counter)}", text

    def by_a_person(self, sentence):
        words = sentence.split()
        words[self.rng.randrange(2, len(words) - 1)] = f"h{next(self.counter)}"
        return " ".join(words)

    def edit_sentence(self, passages, index, edit, which=None):
        key, text = passages[index]
        parts = sentences(text)
        which = self.rng.randrange(len(parts)) if which is None else which
        parts[which] = edit(parts[which])
        passages[index] = key, " ".join(parts)
        return which

    def reworded(self, sentence):
        return re.sub(r"s\d+", f"s{next(self.counter)}", sentence)

    def correct(self):
        passages = self.read("de")
        self.edit_sentence(passages, self.rng.randrange(len(passages)), self.by_a_person)
        self.write("de", passages)

    def change_source(self, how=None):
        rng, passages = self.rng, self.read("en")
        index = rng.randrange(len(passages))
        match how or rng.choice(
            ["reword", "reword", "retouch", "replace", "add", "delete", "move"]
        ):
            case "reword":
                self.edit_sentence(passages, index, self.reworded)
            case "retouch":
                self.edit_sentence(passages, index, lambda each: each[:-1] + ".!"[each[-1] == "."])
            case "replace":
                passages[index] = passages[index][0], self.new_passage()[1]
            case "delete" if len(passages) > 4:
                del passages[index]
            case "move":
                passages.insert(rng.randrange(len(passages)), passages.pop(index))
            case "add":
                passages.insert(index + rng.randrange(2), self.new_passage())
        self.write("en", passages)

    def change_both_sides(self):
        source, target = self.read("en"), self.read("de")
        index = self.rng.randrange(len(source))
        at = [key for key, _ in target].index(source[index][0]) if self.kind == "json" else index
        if self.rng.random() < 0.5:
            key, text = self.new_passage()
            source.insert(index, (key, text))
            target.insert(at, (key, self.by_a_person(sentences(text)[0].upper())))
            target[at] = key, " ".join([target[at][1], *sentences(text.upper())[1:]])
        else:
            which = self.edit_sentence(source, index, self.reworded)
            new = self.by_a_person(sentences(source[index][1])[which].upper())
            self.edit_sentence(target, at, lambda _: new, which)
        self.write("en", source)
        self.write("de", target)

    def revert_source(self):
        self.write("en", self.rng.choice(self.versions))

    def edit(self):
        for _ in range(self.rng.randrange(3)):
            self.correct()
        change = self.change_source
        if self.rng.random() < 0.2:
            self.change_both_sides()
            change(self.rng.choice(["add", "move", "nothing"]))
        else:
            self.rng.choice([change, change, self.revert_source, list])()
            change(None if self.rng.random() < 0.3 else "nothing")

    def step(self):
        happening = self.rng.choice(["edit"] * 5 + ["branch", "branch", "kill", "lose the state"])
        if happening == "branch":
            self.branch_and_merge()
        elif happening == "lose the state":
            self.correct()
            Path(STATE).unlink()
        else:
            self.edit()
        self.run(is_killed_first=happening == "kill")

    def branch_and_merge(self):
        git("add", "-A")
        git("commit", "--allow-empty", "-m", "base")
        git("branch", "-f", "other")
        base, touched = self.texts(), []
        for branch in ("other", "main"):
            git("checkout", branch)
            self.edit()
            edited = self.texts()
            self.run()
            touched.append(differences(base, edited) | differences(base, self.texts()))
            git("add", "-A")
            git("commit", "--allow-empty", "-m", branch)
        has_rule = self.rng.random() < 0.5
        # A hosting site's merge button reads no `.gitattributes`.
        Path(".git/info/attributes").write_text("" if has_rule else ".dragoman.json merge=text\n")
        try:
            git("merge", "other")
        except subprocess.CalledProcessError:
            conflicts = set(git("diff", "--name-only", "--diff-filter=U").split())
            # An archive is one line of the state.
            is_shared = all(touched) if self.kind == "docx" else touched[0] & touched[1]
            assert conflicts - {STATE} or is_shared, git("diff")
            assert not (has_rule and STATE in conflicts)
            # One side's files are taken. The state has both sides, perhaps between markers.
            files = [f"docs/{language}/a.{self.kind}" for language in ("en", "de")]
            git("checkout", self.chance.choice(["HEAD", "other"]), "--", *files)
            git("add", "-A")
            git("commit", "-m", "merged")

    def kill_a_run(self):
        """Files change only by renaming, so a copy before a rename is what a kill can leave."""
        moments, rename = [], os.replace

        def copy_and_rename(*paths):
            moments.append(shutil.copytree("docs", f".git/moments/{len(moments)}"))
            rename(*paths)

        with self.monkeypatch.context() as patch:
            patch.setattr(os, "replace", copy_and_rename)
            self.project.run()
        if moments:
            shutil.rmtree("docs")
            shutil.move(self.chance.choice(moments), "docs")
            shutil.rmtree(".git/moments")

    def run(self, is_killed_first=False):
        before, source = self.read("de"), self.read("en")
        if is_killed_first:
            self.kill_a_run()
        self.project.run()
        report, after = self.project.errors, self.read("de")
        if is_killed_first:  # whose report was lost with it
            report += self.project.read(".dragoman.json")
        self.versions.append(source)
        story = f"\n{source = }\n{before = }\n{after = }\n{report}"

        # No passage stands under another's source, unless a warning says that it may.
        keys = [key for key, _ in after]
        assert self.kind == "json" or len(after) == len(source), story
        for index, (key, text) in enumerate(source):
            index = keys.index(key) if key else index
            if numbers(after[index][1]) != numbers(text):
                assert f"“{after[index][1]}” stays, but may not be" in report, story
                self.write("de", [*after[:index], (key, text.upper()), *after[index + 1 :]])
                self.run()
                return

        # No person's words vanish unreported, and none at all while their source is there.
        kept = " ".join(text for _, text in after)
        present = {number for _, text in source for number in numbers(text)}
        for sentence in (each for _, text in before for each in sentences(text)):
            is_due = present.issuperset(numbers(sentence))
            assert marks(sentence) <= marks(kept if is_due else kept + report), story
        assert not list(Path("docs").rglob("*.orig*")), story

        # A second run changes nothing.
        files = self.project.snapshot("docs")
        assert self.project.run() == [], story
        assert self.project.read(".dragoman.json") == files[Path(STATE)].decode(), story
        assert self.project.snapshot("docs") == files, story


@pytest.mark.parametrize(("kind", "seed"), [*product(FORMATS, SEEDS), *ONCE_FAILED])
def test_any_history_keeps_the_three_rules(project, monkeypatch, kind, seed):
    history = History(project, kind, seed, monkeypatch)
    for _ in range(12):
        history.step()
    project.run("--check")
