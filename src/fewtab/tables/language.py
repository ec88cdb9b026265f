"""Detects a text's language: Chinese, English or other."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

type Language = Literal["zh", "en", "other"]
NAMES = {"zh": "Chinese", "en": "English", "other": "neither Chinese nor English"}

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HAN = re.compile(f"[{HAN}]")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_LATIN_WORD = re.compile("[a-z\u00e0-\u024f]+")
_OTHER_SCRIPT = re.compile(rf"[^\W\d_a-z\u00aa-\u024f\u0370-\u03ff\u1e00-\u1eff\uff00-\uff5e{HAN}]")
_ENGLISH = re.compile(
    r"\b(?:the|of|an?d?|is|are|was|were|what|which|who|how|where|when|does|did|in|on|at|to|for|from|with|by|has|as)\b"
)
_EUROPEAN = re.compile(
    r"\b(?:le|la|les|des|du|est|et|une?|quel(?:le)?|combien|dans|pour|el|los|las|es|una|cuál|cuánto|qué|por|con|del"
    r"|der|die|das|und|ist|wie|eine?|von|mit|viel|il|di|che|è|della|não|uma|com|qual|het|een|wat|hoeveel)\b"
)


def language_of(text: str) -> Language | None:
    """None for a text with no words. Names from another language do not decide it."""
    text = text[:5000].lower()
    han, latin = len(_HAN.findall(text)), len(_LATIN_WORD.findall(text))
    if 4 * len(_KANA.findall(text)) > han + latin or len(_OTHER_SCRIPT.findall(text)) > 2 * (han + latin):
        return "other"
    english = len(_ENGLISH.findall(text))
    if han and (2 * han > latin or not english) and not (english > 1 and latin > han):
        return "zh"
    if len(_EUROPEAN.findall(text)) > max(1, english):
        return "other"
    return "en" if latin else None


def main_languages(texts: Iterable[str]) -> list[str]:
    """The languages of a fifth of the texts or more."""
    counts = Counter(filter(None, map(language_of, texts)))
    return sorted(language for language, count in counts.items() if 5 * count >= counts.total())
