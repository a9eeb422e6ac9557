"""Measure language detection on files of sentences, one a line, named by language: `news.de`.

python -m benchmarks.quality.detection_accuracy wmt/*.{en,de,fr,ro}
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from dragoman.text.detection import detect, detect_items

TARGET_PERCENT = 99.0
LIST_LENGTH = 20


def first_three_words(sentence: str) -> str:
    return " ".join(sentence.split()[:3])


def inside_markup(sentence: str) -> str:
    return (
        f'<p class="article-body">{sentence} <a href="https://example.com/read/the/whole/story">'
        "{link_text}</a> %(user_name)s</p><script>window.alert('Thank you for reading')</script>"
    )


VIEWS: dict[str, Callable[[str], str]] = {
    "Whole sentence": str,
    "First three words": first_three_words,
    "Inside markup": inside_markup,
}


def read_sentences(files: Sequence[Path]) -> dict[str, list[str]]:
    sentences: dict[str, list[str]] = defaultdict(list)
    for file in files:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
        sentences[file.suffix.removeprefix(".")] += [line for line in lines if line.strip()]
    return sentences


def count_right(texts: Sequence[str], language: str, served: Collection[str]) -> int:
    """A text in which no language is found counts as wrong."""
    results = (detect(text, served) for text in texts)
    return sum(bool(found) and found[0].language == language for found in results)


def count_right_in_lists(texts: Sequence[str], language: str, served: Collection[str]) -> int:
    """Judge each sentence's last word, in lists that are to be translated into another language."""
    words = [text.split()[-1] for text in texts]
    target = min(set(served) - {language}, default=language)
    lists = (words[start : start + LIST_LENGTH] for start in range(0, len(words), LIST_LENGTH))
    items = (item for each in lists for item in detect_items(each, served, target))
    # What has no words is returned as it is, which is right in any language.
    return sum(item is None or item.best.language == language for item in items)


def print_row(name: str, total: int, right: Sequence[int]) -> None:
    percentages = " | ".join(f"{count / total:.2%}" for count in right)
    print(f"| {name} | {total:,} | {percentages} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--served", help="comma-separated codes (default: those of the files)")
    arguments = parser.parse_args()
    sentences = read_sentences(arguments.files)
    served = set(arguments.served.split(",") if arguments.served else sentences)

    columns = [*VIEWS, f"One word, in a list of {LIST_LENGTH}"]
    print(f"| Language | Sentences | {' | '.join(columns)} |\n|---|---|{'---|' * len(columns)}")
    rows = []
    for language, texts in sorted(sentences.items()):
        row = [count_right(list(map(view, texts)), language, served) for view in VIEWS.values()]
        row.append(count_right_in_lists(texts, language, served))
        print_row(language, len(texts), row)
        rows.append(row)
    total = sum(map(len, sentences.values()))
    right = [sum(column) for column in zip(*rows, strict=True)]
    print_row("all", total, right)
    if 100 * right[0] < TARGET_PERCENT * total:
        raise SystemExit(f"fewer than {TARGET_PERCENT:g}% of the whole sentences are right")


if __name__ == "__main__":
    main()
