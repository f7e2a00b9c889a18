"""Parts of a caption that must reach its translation byte for byte, whatever the model."""

import re

_BEFORE_STOP = r"""(?=[.,;:!?)\]"'”’»]*(?:\s|$))"""
ADDRESS = re.compile(
    "|".join(
        [
            rf"\b(?:[a-z]{{2,10}}://|www\.)\S+?{_BEFORE_STOP}",  # a URL
            r"(?<![\w.+-])[\w.+-]+@\w[\w-]*(?:\.[\w-]+)+",  # an e-mail address
            rf"(?<![\w.-])[\w.-]+\.(?:com|org|net|edu|gov|io|uk|de|fr|jpe?g|png|gif|pdf)(?:/\S*?)?{_BEFORE_STOP}",
            r"(?<![\w&])[@#][^\W\d]\w*",  # a handle or a hashtag
            r"\$?\{\{?[^{}]{0,80}\}\}?|%(?:\d\$|\(\w+\))?[sd]\b",  # a placeholder
            r"</?\w[^<>]{0,200}>|&#?\w+;|\[/?\w+\]|(?<!\w):[a-z_]+:",  # a tag, an entity or a short code
            r"(?<!\S)[:;=]-?[()DPp]+(?!\S)",  # an emoticon
            r"(?<!\S)\S*(?:@@|\w_\w|\\|\^|~|=)\S*?" + _BEFORE_STOP,  # text for a machine
        ]
    )
)
_EMOJI = r"[\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]|[\d#*]\ufe0f?\u20e3"
EMOJI = re.compile(rf"(?:{_EMOJI})(?:{_EMOJI}|[\u200d\ufe0f\u2640\u2642\U000e0020-\U000e007f])*")
# Letters and digits mixed, as in AB-12/X and 42cm; or capitals around an ampersand, as in AT&T.
_MIXED = re.compile(r"(?<![\w/.,-])(?=[\w/-]*\d)(?=[\w/-]*[A-Za-z])[A-Za-z\d]+(?:[/-][A-Za-z\d]+)*|\b[A-Z]+&[A-Z]+\b")
# These are words, though they hold digits: 20th, 1990s, 10am, 5-year-old, under-21s, 3x.
_WORDING = re.compile(
    r"\d+(st|nd|rd|th|s|am|pm|x|pcs?|pk|in|ft|lbs?|oz|mph|m|bn|k)|.*\b\d+(st|nd|rd|th|s)?-[a-z]{2,}.*|.*[a-z]{3}-\d+s?(-.*)?",
    re.IGNORECASE,
)


def find_codes(caption: str) -> list[re.Match[str]]:
    """Model numbers, sizes and the like."""
    return [match for match in _MIXED.finditer(caption) if not _WORDING.fullmatch(match[0])]
