import re

import pytest

from tcmqa.core.language import in_language, stored
from tcmqa.core.language.catalogues import translations
from tcmqa.core.language.stored_text import without_details
from update_messages import in_the_code


def blanks(text):
    return sorted(re.findall(r"\{[^{}]*\}|`[^`]*`", text))


def test_every_message_is_translated_with_its_blanks_and_code():
    """If this fails, run `make messages`."""
    for domain, messages in in_the_code().items():
        for language in ("zh-Hans", "zh-Hant"):
            translated = translations(domain, language)
            assert set(translated) == set(messages)
            assert [english for english in messages if blanks(translated[english]) != blanks(english)] == []


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("it has no answer", "没有答案"),
        ("it has 4 options, not 5; it has no answer", "有 4 个选项，而不是 5 个；没有答案"),
        ("text is left over beside it: 见 page 3", "旁边有未归属的文字：见 page 3"),
        ("text is left over beside it", "旁边有未归属的文字"),
        ("page 3: the page is damaged: bad xref", "第 3 页：此页已损坏：bad xref"),
        ("a reason of an earlier version", "a reason of an earlier version"),
    ],
)
def test_a_stored_reason_is_translated_and_its_quotation_kept(english, chinese):
    assert (stored(english), in_language(stored(english), "zh-Hans")) == (english, chinese)


def test_a_reason_without_details_quotes_nothing():
    assert without_details("text is left over beside it: 秘方") == "text is left over beside it: …"
    assert without_details("秘方") == "…"
