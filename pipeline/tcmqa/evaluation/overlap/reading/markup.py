"""Text without its HTML. No parser is used, which would take `x<y` for a tag and lose the count of lines."""

import html
import re

_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)", re.ASCII)
_INLINE = "a|b|big|code|em|font|i|img|ins|label|mark|nobr|o:p|s|small|span|strong|sub|sup|u|wbr"
_BLOCKS = "blockquote|br|center|dd|div|dl|dt|h[1-6]|hr|li|ol|p|pre|section|table|tbody|td|th|thead|tr|ul"
_NO_LABEL = "(?-i:(?![A-J]>))"  # <A> and <B> stand before options
_TAG = re.compile(
    rf"<{_NO_LABEL}/?(?:{_INLINE}|({_BLOCKS}))(?:\s+[\w:-]+\s*=[^<>\x1e]*|\s*/?)>", re.ASCII | re.IGNORECASE
)
_LINE_END = "\u2028"  # which is not counted as a line of the file


def without_markup(text: str) -> str:
    if "&" in text:  # first, since tags may be written with entities
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}").replace("\n", _LINE_END), text)
    return _TAG.sub(lambda tag: _LINE_END if tag[1] else "", text) if "<" in text else text
