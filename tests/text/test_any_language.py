"""The checks, joining and tags in other languages and scripts. Translations are model-labelled."""

from unicodedata import normalize

import pytest

from tests.support.handles import TextModel

SOURCE = "The museum opens at nine, and the first guided tour of the day starts an hour later."
TRANSLATIONS = {
    "zh": "博物馆九点开门，当天的第一场导览在一小时后开始。",
    "ja": "博物館は九時に開き、その日の最初のガイドツアーは一時間後に始まります。",
    "ko": "박물관은 아홉 시에 문을 열고, 그날의 첫 가이드 투어는 한 시간 뒤에 시작됩니다.",
    "th": "พิพิธภัณฑ์เปิดเวลาเก้าโมง และการนำชมรอบแรกของวันจะเริ่มในอีกหนึ่งชั่วโมงต่อมา",
    "he": "המוזיאון נפתח בתשע, והסיור המודרך הראשון של היום מתחיל שעה לאחר מכן.",
    "uk": "Музей відчиняється о дев'ятій, а перша екскурсія дня починається на годину пізніше.",
}


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize(
    ("pair", "source", "output"),
    [
        *((f"en>{language}", SOURCE, text) for language, text in TRANSLATIONS.items()),
        *((f"{language}>en", text, SOURCE) for language, text in TRANSLATIONS.items()),
        ("en>zh", "Thanks", "谢谢"),
        ("en>zh", "Thank you.", "谢谢。"),
        ("en>zh", "Look, Mom!", "看，妈妈！"),
        ("en>tr", "slowly", "yavaş yavaş"),
        ("en>id", "children", "anak-anak"),
        ("ja>en", "NASAは新しい計画を発表した。", "NASA announced a new plan."),
        ("en>ar", "McCoy won.", "فاز مكوي."),
        ("pt>en", "Abre pouco após 8 da noite.", "It opens soon after 8 p.m."),
    ],
)
def test_a_right_answer_is_returned_as_it_is_without_a_repair(pair, source, output):
    model = TextModel(pair, {source: output, normalize("NFKC", source): output})
    result = model(source)
    assert (result.text, result.warnings, result.checks) == (output, (), ())
    # A short string whose translation has more words is also shown in frames.
    assert len([text for text in model.seen if not text.startswith(("X1, ", '"'))]) <= 1


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_each_fault_is_caught_and_the_models_answer_is_kept_if_nothing_is_better(language):
    source, good = SOURCE.replace(",", ""), TRANSLATIONS[language]
    third = len(good) // 3
    looping = good[:third] * 4 + good[third:]
    for output, check, code in [
        (good[:third] + good[-1], "short", "incomplete"),
        (looping, "loop", "repetition"),
        (source, "copy", "not_translated"),
    ]:
        model = TextModel(f"en>{language}", {source: output})
        result = model(source)
        assert (result.text, codes(result), result.checks) == (output, [code], ((check, "warned"),))
        result = model(source, guesses=False)
        assert (result.text, result.warnings, result.checks) == (output, (), ())


def test_invariants_hold_with_the_guesses_off():
    result = TextModel("en>de", {"Hi X1.": ["Hallo.", "Hallo X1."]})("Hi {a}.", guesses=False)
    assert (result.text, result.checks) == ("Hallo {a}.", (("span", "repaired"),))


def test_lengths_are_not_judged_in_a_script_that_has_not_been_measured():
    assert not TextModel("en>am", {SOURCE: "ሙዚየሙ ይከፈታል።"})(SOURCE).warnings


def test_a_copied_word_is_not_replaced_by_the_beams_next_best():
    result = TextModel("en>de", {"ciao.": ["ciao.", "Prinzipiell."]})("ciao.")
    assert (result.text, codes(result)) == ("ciao.", ["not_translated"])


@pytest.mark.parametrize(
    ("source", "output", "final"),
    [
        ("Abrir", "Open Open", "Open"),
        ("Cores", "Colors and Colors", "Colors"),
        ("Pé.", "Foot (in French).", "Foot."),
    ],
)
def test_a_label_that_comes_back_twice_or_with_a_remark_is_cut(source, output, final):
    assert TextModel("pt>en", {source: output})(source).text == final


def test_a_hidden_number_comes_back_with_the_targets_separators():
    answers = {"São 6.387 casas.": "There are 6,687 homes.", "São X1 casas.": "There are X1 homes."}
    assert TextModel("pt>en", answers)("São 6.387 casas.").text == "There are 6,387 homes."


def test_a_short_copy_around_a_placeholder_is_translated_or_reported():
    assert codes(TextModel("en>de", {})("Sent by {user}")) == ["not_translated"]
    model = TextModel("en>de", {'"Sent by X1"': '"Gesendet von X1"'})
    assert model("Sent by {user}").text == "Gesendet von {user}"


@pytest.mark.parametrize(
    ("target", "output", "final"),
    [("zh", "早上好", "早上好。"), ("hi", "शुभ प्रभात", "शुभ प्रभात।"), ("th", "สวัสดี", "สวัสดี")],
)
def test_a_lost_full_stop_comes_back_in_the_targets_script(target, output, final):
    assert TextModel(f"en>{target}", {"Morning.": output})("Morning.").text == final


def test_a_thai_vowel_that_the_tokeniser_split_is_joined():
    assert TextModel("en>th", {"water": "น\u0e49\u0e4d\u0e32"})("water").text == "น้ำ"


def test_sentences_are_joined_as_the_target_language_joins_them():
    answers = {"Hello.": "你好。", "How are you?": "你好吗？"}
    assert TextModel("en>zh", answers)("Hello. How are you?").text == "你好。你好吗？"
    assert TextModel("en>zh", answers)("Hello.\nHow are you?").text == "你好。\n你好吗？"
    answers = {"你好。": "Привет.", "你好吗?": "Как дела?", "再见!": "Пока!"}
    answers |= {"你好吗？": "Как дела?", "再见！": "Пока!"}
    for text in ("你好。你好吗？再见！", "你好。你好吗?再见!"):
        assert TextModel("zt>ru", answers)(text).text == "Привет. Как дела? Пока!"


@pytest.mark.parametrize(
    ("target", "output", "final"),
    [
        ("zh", "他说:好, 真的吗? 是的!", "他说：好，真的吗？是的！"),
        ("zt", "中心(NHC)說;沒有NASA,也好。", "中心（NHC）說；沒有NASA，也好。"),
        ("zh", "NASA (美国航天局), 你好Anna!", "NASA（美国航天局），你好Anna！"),
        ("zh", "附近(如帕罗(Paro))。", "附近（如帕罗（Paro））。"),
        ("zh", "在12:30付1,500元。", "在12:30付1,500元。"),
        ("zh", "用f(x)唱《Hello, Dolly》。", "用f(x)唱《Hello, Dolly》。"),
        ("ja", "本当ですか? はい,そうです(多分)。", "本当ですか？はい、そうです（多分）。"),
        ("ko", "네, 정말(漢字)입니까?", "네, 정말(漢字)입니까?"),
    ],
)
def test_signs_beside_ideographs_are_full_width(target, output, final):
    assert TextModel(f"en>{target}", {"Well.": output})("Well.", guesses=False).text == final


def test_signs_within_and_spaces_beside_a_placeholder_stay():
    model = TextModel("en>zh", {"Hi, X1!": "你好, X1!"})
    assert model("Hi, {when, date}!").text == "你好， {when, date}！"


def test_no_space_follows_a_chinese_quotation_or_question():
    answers = {'He said: "Mice."': "他说:“小鼠。”", "Really?": "真的吗?", "Yes!": "是的!"}
    result = TextModel("en>zh", answers)('He said: "Mice." Really? Yes!')
    assert result.text == "他说：“小鼠。”真的吗？是的！"


@pytest.mark.parametrize("language", ["sr", "bs", "hbs"])
def test_a_language_with_two_scripts_is_shown_to_its_model_in_both(language):
    answers = {"Кућа је лепа.": "The house is nice.", "Kuća je lepa.": "The house is fine."}
    assert [TextModel(f"{language}>en", answers)(text).text for text in answers] == [
        *answers.values()
    ]


def test_clauses_that_are_translated_apart_are_joined_by_the_targets_comma():
    english, chinese = SOURCE.split(", "), TRANSLATIONS["zh"].split("，")
    answers = {SOURCE: "博物馆开门。", **dict(zip(english, chinese, strict=True))}
    assert TextModel("en>zh", answers)(SOURCE).text == TRANSLATIONS["zh"]
    shown = TRANSLATIONS["zh"].replace("，", ",")
    answers = {shown: "It opens.", TRANSLATIONS["zh"]: "It opens."}
    answers |= dict(zip(chinese, english, strict=True))
    assert TextModel("zh>en", answers)(TRANSLATIONS["zh"]).text == SOURCE


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again():
    wrapped = SOURCE.replace("first ", "first\n")
    result = TextModel("en>ja", {SOURCE: TRANSLATIONS["ja"]})(wrapped)
    assert result.text == "博物館は九時に開き、その日の最初の\nガイドツアーは一時間後に始まります。"
    result = TextModel("ja>en", {TRANSLATIONS["ja"]: SOURCE})(result.text)
    assert result.text.replace("\n", " ") == SOURCE
    assert result.text.count("\n") == 1


@pytest.mark.parametrize(
    ("target", "output", "word"),
    [
        ("zh", "我买了一台笔记本电脑。", "笔记本电脑"),
        ("ja", "ノートパソコンを買いました。", "ノートパソコン"),
        ("th", "ฉันซื้อแล็ปท็อปแล้ว", "แล็ปท็อป"),
    ],
)
def test_a_tag_holds_a_whole_word_of_a_script_without_spaces(target, output, word):
    source = "I bought a laptop."
    model = TextModel(f"en>{target}", {source: output}, links={"laptop": word})
    result = model("I bought a <b>laptop</b>.", format="html", details=True)
    assert result.text == output.replace(word, f"<b>{word}</b>")
    (segment,) = result.segments
    linked = [output[c:d] for a, b, c, d in segment.offsets if source[a:b] == "laptop"]
    assert "".join(linked) == word


@pytest.mark.parametrize(
    ("target", "output"),
    [("ko", "X1은 여기 있습니다."), ("he", "הנה וX1 כאן."), ("zh", "X1在这里。")],
)
def test_a_stand_in_may_carry_a_particle(target, output):
    result = TextModel(f"en>{target}", {"X1 is here.": output})("{name} is here.")
    assert (result.text, result.checks) == (output.replace("X1", "{name}"), ())


@pytest.mark.parametrize(
    ("language", "text", "shown"),
    [
        ("zh", "请访问https://example.org/a了解{name}的信息。", "请访问X1了解X2的信息。"),
        (
            "zh",
            "见https://example.org/wiki/北京，或写信给a@example.org问。",
            "见X1，或写信给X2问。",
        ),
        ("zh", "用--force删除C:\\用户\\a.txt和/或备份 #东京 吧。", "用X1删除X2和/或备份 X3 吧。"),
        (
            "ja",
            "ファイルuser_nameを開いて/etc/hostsを編集。",
            "ファイルuser_nameを開いてX1を編集。",
        ),
        ("zh", "玛丽·居里的{t}篇论文，每篇5～9页。", "玛丽·居里的X1篇论文，每篇5-9页。"),
        ("ko", "$HOME에서 {이름}을 찾으세요.", "X1에서 X2을 찾으세요."),
        ("th", "เปิดhttps://example.orgตอนนี้", "เปิดX1ตอนนี้"),
    ],
)
def test_an_address_ends_where_the_words_of_another_script_begin(language, text, shown):
    model = TextModel(f"{language}>en", {})
    assert model(text, guesses=False).text == text
    assert model.seen == [shown]


@pytest.mark.parametrize(
    ("pair", "source", "output", "final"),
    [
        ("en>de", "Gradually", "Nach und nach", "Nach und nach"),
        ("en>fr", "Gradually", "Petit à petit", "Petit à petit"),
        ("pt>en", "Gradualmente", "Step by step", "Step by step"),
        ("en>de", "Flags", "Flaggen und Flaggen", "Flaggen"),
    ],
)
def test_an_idiom_may_double_a_word(pair, source, output, final):
    result = TextModel(pair, {source: output})(source)
    assert (result.text, result.warnings) == (final, ())
