""".NET's resources."""

from xml.etree import ElementTree

from dragoman.formats.catalogues.resx import read_resx
from tests.support.catalogues import AWKWARD, translate

RESX = """<?xml version="1.0" encoding="utf-8"?>
<root>
  <resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>
  <data name="Greeting" xml:space="preserve">
    <value>hello {0:n2} &amp; welcome
back</value>
    <comment>A note.</comment>
  </data>
  <data name="Filter"><value>text files|*.txt|all files|*.*</value></data>
  <data name="Some"><value>use git here</value><comment>{Locked="git"}</comment></data>
  <data name="Brand"><value>acme</value><comment>{Locked}</comment></data>
  <data name="ok.Dock" type="System.Windows.Forms.DockStyle, System"><value>fill</value></data>
  <data name="Icon" mimetype="application/x-microsoft.net.object.binary.base64">
    <value>abcd</value>
  </data>
  <data name="&gt;&gt;ok.Name"><value>ok</value></data>
  <data name="Empty"><value /></data>
</root>""".replace("\n", "\r\n")


def test_only_the_strings_for_people_change():
    assert translate(read_resx, RESX) == (
        RESX.replace("hello {0:n2} &amp; welcome\r\nback", "HELLO {0:n2} &amp; WELCOME\r\nBACK")
        .replace("text files|*.txt|all files", "TEXT FILES|*.txt|ALL FILES")
        .replace("use git here", "USE git HERE")
    )


def test_what_the_model_writes_is_read_back():
    source = "<root><data><value>a</value></data><data><value><![CDATA[b]]></value></data></root>"
    result = ElementTree.fromstring(translate(read_resx, source, lambda _: [AWKWARD]))
    assert [each.text for each in result.iter("value")] == [AWKWARD] * 2


def test_an_earlier_translation_gains_only_new_strings():
    previous = '<root>\n  <data name="Greeting"><value>Hallo</value></data>\n</root>'
    result = ElementTree.fromstring(translate(read_resx, RESX, previous=previous))
    assert [each.get("name") for each in result] == ["Greeting", "Filter", "Some"]
    assert result[0].findtext("value") == "Hallo"


def test_a_control_s_properties_stay_but_labels_that_are_named_like_them_do_not():
    kept = {"undo.Key": "Delete", "ok.Width": "Auto", "ok.IsTabStop": "True", "a.Format": "Long"}
    labels = {"Menu.Format": "Format", "Post.Tag": "Tag", "Login.Key": "Your secret", "Key": "Id"}
    data = (f'<data name="{k}"><value>{v}</value></data>' for k, v in (kept | labels).items())
    result = ElementTree.fromstring(translate(read_resx, f"<root>{''.join(data)}</root>"))
    expected = [*kept.values(), *map(str.upper, labels.values())]
    assert [each.text for each in result.iter("value")] == expected
