"""The Markdown of MkDocs, MyST, Docusaurus and MDX. In the pages here, `@` is a word of prose."""

import re
import subprocess
import sys
import tomllib
from html.parser import HTMLParser

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.handles import ScriptedHandle, translate, word_for_word


def assert_only_prose_changes(bundle, page, **options):
    handle = word_for_word(bundle, {"cat": "dog"})
    result = translate(handle, page.replace("@", "cat"), format="markdown", **options)
    assert (result.text, result.warnings) == (page.replace("@", "dog"), ())


def answered(bundle, page, answers, **options):
    handle = ScriptedHandle(bundle, lambda text: answers.get(text, text))
    return translate(handle, page, format="markdown", **options).text


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "page",
    [
        '!!! cat "*@* `cat`"\n\n    A @.\n\n        cat\n\n    ```\n    cat\n\n    cat\n    ```\n',
        '???+ cat inline\n    A @.\n\n\t=== "A @"\n\n\t\t- a @\n\n\t\t\tA @.\n\n    A @.\n',
        '1. A @\n\n    !!! cat ""\n\n        A @.\n\n> !!! cat "A @"\n>\n>     A @.\n',
        'A @\n        !!! cat "cat"\nA @\n\n````\n!!! cat "cat"\n\n    cat\n````\n',
        "/// cat | A @\n    open: cat\n\nA @.\n///\n\nA @\n:   A @\n\n    A @.\n\n*[cat]: A @\n",
        '--8<-- "cat"\n\n--8<--\ncat\n--8<--\n\n[TOC]\n\nA @. (1)\n{ .cat }\n\nA @ ++ctrl+cat++.\n',
        '<div class="cat" markdown>\n-   A @\n\n    ---\n\n    A [@](cat){ .cat }\n</div>\n',
        "A [@][cat.cat] and \\(cat_1\\).\n\n\\begin{align}\ncat\n\n- cat\n\\end{align}\n\nA @.\n",
        "(cat)=\n````{note} A @\n:class: cat\n\nA @.\n\n```{code} cat\ncat\n```\n````\nA @.\n",
        ":::{figure} cat\n:alt: A @\nA @.\n:::\n\n:::{toctree}\ncat\n:::\n\nA {ref}`cat` @.\n",
        "A {ref}`big @ <cat>` and {py:func}`cat <cat>` @.\n",
        "> [!cat]- A @\n> A @.\n\n> [!cat | cat]\n> A @ and cat~2~cat.\n",
        ":::cat[A @]{.cat}\nA @.\n:::\n\n::: cat A @\n- A @\n:::\n\n::: cat.cat\n    cat: cat\n",
        "import {\n  cat,\n} from 'cat';\nexport const cat = () => {\n\n  cat;\n};\n\nimport a @\n",
        '<Tabs\n  values={[{cat: "cat"}]}>\n  <TabItem value="cat" label="A @">\n    A @.\n\n'
        "    A @.\n  </TabItem>\n</Tabs>\n",
        '<Note translate="no">\n\ncat\n\n</Note>\n\nA @.\n',
        "---\ntitle: A @ # cat\na: [cat]\nx:\n  title: cat\ndescription: >-\n  A @\n  runs\n---\n",
        '+++\nslug = "cat"\ntitle = "A @"\n[menu]\ntitle = "cat"\n+++\nA @.\n',
        "A @.\n\n---\nslide: a @\n\nA @.\n\n---\n\nA @.\n\n```\ncat\n```\n",
        "---\nA @ runs.\n\n---\n",
    ],
)
def test_only_prose_changes(t5_small, page, line_end):
    assert_only_prose_changes(t5_small, page.replace("\n", line_end))


@pytest.mark.parametrize("output", ["Schritt: eins", "- eins", "true", 'der "erste" l\'an #1'])
@pytest.mark.parametrize("value", ["First step", "'First step'", '"First\\x20step"'])
def test_front_matter_stays_valid_whatever_the_translation(t5_small, value, output):
    handle = ScriptedHandle(t5_small, lambda _: output)
    plain = translate(handle, "First step").text
    page = translate(handle, f"---\ntitle: {value}\nn: 1\n---\n", format="markdown").text
    assert yaml.safe_load(page.split("---")[1]) == {"title": plain, "n": 1}
    page = translate(handle, "+++\ntitle = 'First step'\n+++\n", format="markdown").text
    assert tomllib.loads(page.split("+++")[1]) == {"title": plain}


def test_invalid_front_matter_is_kept_with_a_warning(t5_small):
    page = "---\ntitle: a: cat\n---\ncat"
    result = translate(word_for_word(t5_small, {"cat": "dog"}), page, format="markdown")
    assert result.text == "---\ntitle: a: cat\n---\ndog"
    assert [warning.code for warning in result.warnings] == ["not_translated"]


def test_an_underlined_heading_stays_a_heading(t5_small):
    page = answered(t5_small, "June 5\n------\n", {"June 5": "5. Juni"})
    assert MarkdownIt().render(page) == "<h2>5. Juni</h2>\n"


def test_headings_that_are_linked_to_keep_their_anchors(t5_small):
    page = "[x](#the-cat-1) [x](#caf%C3%A9) [x](#own)\n# The cat\n# The cat\n# Café\n# Own {#own}\n"
    answers = {"The cat": "Die Katze", "Café": "Kaffeehaus", "Own": "Eigen"}
    assert answered(t5_small, page, answers).splitlines()[1:] == [
        "# Die Katze",
        '# Die Katze<a id="the-cat-1"></a>',
        '# Kaffeehaus<a id="café"></a>',
        "# Eigen {#own}",
    ]
    every = re.findall(r'id="(.*?)"', answered(t5_small, page, answers, keep_anchors=True))
    assert every == ["the-cat", "the-cat-1", "the-cat_1", "café", "cafe"]


SITE = """
site_name: Site
theme: {name: material, font: false}
plugins: []
validation: {anchors: warn}
markdown_extensions: [abbr, admonition, attr_list, def_list, footnotes, md_in_html, tables,
  pymdownx.details, pymdownx.keys, pymdownx.mark, pymdownx.superfences, pymdownx.tasklist,
  pymdownx.tabbed: {alternate_style: true}]
"""
PAGES = {
    "index": """---
title: Getting started
description: How to begin
hide: [toc]
---
# Welcome to the shop

Read [about prices](#prices-taxes), then [the second steps](guide.md#first-steps_1).[^note]

!!! tip "Readable `names` help"

    Open the ==settings page== with ++ctrl+comma++.

    === "On the web"

        1. Choose your plan.

            ```yaml title="plan.yml"
            plan: small
            ```

    === "On paper"

        | Plan name | Monthly price |
        |---|---|
        | Small plan | Very little |

??? question

    - [x] Ask your neighbour

<div class="grid cards" markdown>
-   **Fast delivery** comes first

    ---

    [Order today](guide.md){ .md-button }
</div>

## Prices & taxes

Base price
:   What everyone pays.

[^note]: Nothing else matters.
""",
    "guide": "# First steps\n\nWalk on.\n\nFirst steps\n---\n\n[Go back](index.md#prices-taxes)",
}


class Article(HTMLParser):
    """The elements and the prose of a built page's content."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.prose, self._verbatim = [], [], 0
        self.feed(re.search(r"<article.*</article>", path.read_text(), re.DOTALL)[0])

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self._verbatim += tag in ("code", "kbd")
        if tag != "a" or "href" in attributes:
            self.elements.append((tag, attributes.get("class"), attributes.get("href")))

    def handle_endtag(self, tag):
        self._verbatim -= tag in ("code", "kbd")

    def handle_data(self, data):
        (self.elements if self._verbatim else self.prose).append(data)


def test_a_translated_site_builds_with_the_same_structure_and_no_dead_link(t5_small, tmp_path):
    pytest.importorskip("material")

    def like_french(text):
        return re.sub(r'"(.*?)"', r"« \1 »", re.sub(r"(?<=[a-z])\b", "é", text))

    handle = ScriptedHandle(t5_small, like_french)
    for name, page in PAGES.items():
        translated = translate(handle, page, "fr", format="markdown", keep_anchors=True).text
        for language, text in (("en", page), ("fr", translated)):
            (tmp_path / "docs" / language).mkdir(parents=True, exist_ok=True)
            (tmp_path / "docs" / language / f"{name}.md").write_text(text)
    (tmp_path / "mkdocs.yml").write_text(SITE)
    command = [sys.executable, "-m", "mkdocs", "build", "--strict"]  # a dead link fails the build
    built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    for page in ("index.html", "guide/index.html"):
        english, french = (Article(tmp_path / "site" / each / page) for each in ("en", "fr"))
        assert french.elements == english.elements
        left = set(re.findall(r"\b[A-Za-z]{3,}\b", " ".join(french.prose)))
        assert left <= {"Question", "plan", "yml"}  # a default title, and a file's name
    assert "<title>Gettingé startedé" in (tmp_path / "site/fr/index.html").read_text()
