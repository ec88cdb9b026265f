"""Links from spans of a question to a table's values, and to the numbers and periods that the question states."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewtab.programs.columns import Column
from fewtab.programs.relation import Relation
from fewtab.tables.periods import Period, find_periods
from fewtab.tables.quantities import Quantity, find_quantities
from fewtab.tables.text import normalize_chars

# A whole cell; part of one or several; a cell with one wrong character; a category that shares some characters.
type LinkKind = Literal["whole", "part", "typo", "near", "number", "period"]
LINK_KINDS: tuple[LinkKind, ...] = ("whole", "part", "typo", "near", "number", "period")

MOST_LINKS = 20
_MOST_CATEGORIES, _LONGEST_CATEGORY = 12, 16
_SHORTEST_TYPO = 5  # characters. One wrong character makes a short name somebody else's
_TERM = re.compile(r"[a-z0-9]+|[^\W_]")
_EDGE = re.compile(r"[a-z0-9]{2}")
_NUMBER_WORDS = {
    word: number
    for words in ("one two three four five six seven eight nine ten", "first second third fourth fifth")
    for number, word in enumerate(words.split(), 1)
}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
# A Chinese name of three characters, where a word ends: a common surname, any character, and one common in given names.
_LONGER_NAME = re.compile(
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦"
    "方白邹孟熊秦邱江尹薛段雷侯龙史陶黎贺顾毛郝龚邵万钱严武戴莫孔汤]."
    "[伟强军民国华明平刚勇杰涛斌波辉鹏飞超峰亮龙林东海江山松荣成宇浩博文武志立新建忠义德福祥春秋红霞燕芳娜敏静丽艳娟英玲萍梅兰珍云雪婷慧"
    "莉颖琳洁倩欣怡悦佳琪瑶萱涵轩然阳晨凯俊豪毅鑫磊洋健宁安康丹莹月玉凤琴芬蓉薇菲彤妍诚睿泽]"
    r"(?=[的是在有和跟与比]|\W|$)"
)
_RANGE_MARK = re.compile(r"\s*(?:到|至|-|~|和|to|and)\s*")


@dataclass(frozen=True, slots=True)
class Link:
    """`question[start:end]` names some values of a text column, or a quantity or period whose column is not known."""

    start: int
    end: int
    kind: LinkKind
    column: int | None = None
    codes: tuple[int, ...] = ()
    quantity: Quantity | None = None
    period: Period | None = None


def _holders(column: Column, span: str) -> tuple[list[int], list[int]]:
    """The values that are `span`, and those that contain it without cutting a Latin word or a number."""
    joined, starts = column.joined_keys
    found, offset = [], joined.find(span)
    while offset >= 0:
        if not (_EDGE.match(joined, offset - 1) or _EDGE.match(joined, offset + len(span) - 1)):
            found.append(offset)
        offset = joined.find(span, offset + 1)
    codes = [code for code in np.unique(np.searchsorted(starts, found, "right") - 1).tolist() if not column.empty[code]]
    return [code for code in codes if column.keys[code] == span], codes


def _singular(span: str) -> list[str]:
    return [span, *(span.removesuffix(end) for end in ("s", "es") if span.endswith(end) and len(span) > 3)]


def _typos(question: str, start: int, end: int, column: Column, codes: list[int]) -> Iterator[tuple[int, int, int]]:
    """Spans around `question[start:end]` that differ from one of these values in one character that is no digit."""
    for code in codes:
        key = column.keys[code]
        first = start - key.find(question[start:end])
        window = question[max(first, 0) : first + len(key)]
        if len(key) >= _SHORTEST_TYPO and first >= 0 and len(window) == len(key):
            wrong = [pair for pair in zip(window, key, strict=True) if pair[0] != pair[1]]
            if len(wrong) == 1 and "".join(wrong[0]).isalpha() and not re.search(r"\d", key):
                yield first, first + len(key), code


def _value_links(question: str, terms: list[tuple[int, int]], index: int, column: Column) -> list[Link]:
    joined, links, reached = column.joined_keys[0], [], 0
    for i, (start, _) in enumerate(terms):
        spans = []  # that occur in the column, shortest first
        for _, end in terms[i:]:
            span = next((form for form in _singular(question[start:end]) if form in joined), "")
            if not span:
                break
            spans.append((end, span))
        if wholes := [(end, span) for end, span in spans if f"\n{span}\n" in joined]:
            end, span = wholes[-1]
            if end - start == 2 and _LONGER_NAME.match(question, start):  # 张伟强 is not 张伟
                reached = end
            elif end > reached and (codes := _holders(column, span)[0]):
                links.append(Link(start, end, "whole", index, tuple(codes)))
                reached = end
        if spans and spans[-1][0] > reached and len(span := spans[-1][1]) > (2 if _is_latin(spans[-1][1]) else 1):
            end = spans[-1][0]
            if joined.count(span) < 5_000 and (codes := _holders(column, span)[1]):
                # A cell such as "Acme Inc." or 钢管（镀锌） ends in punctuation, which no term includes.
                whole = [code for code in codes if _TERM.findall(column.keys[code]) == _TERM.findall(span)]
                links.append(Link(start, end, "whole" if whole else "part", index, tuple(whole or codes)))
                typos = _typos(question, start, end, column, codes[:50]) if not whole else ()
                links += [Link(first, last, "typo", index, (code,)) for first, last, code in typos]
                reached = end
    return list(dict.fromkeys(links))


def _is_latin(span: str) -> bool:
    return span.isascii() and not span.isdecimal()


def _category_links(question: str, index: int, column: Column, linked: list[Link]) -> Iterator[Link]:
    """Categories that share terms with the question, as 未付款 with 没付款. A yes or no goes by its header."""
    named = {link.codes for link in linked if link.kind == "whole"}
    is_flag = set(column.keys) - {""} <= {"是", "否", "yes", "no", "y", "n", "true", "false", "有", "无", "√", "×"}
    for code, key in enumerate(column.keys):
        if key and (code,) not in named and len(key) <= _LONGEST_CATEGORY:
            stems = {term[:5] for term in _TERM.findall(normalize_chars(column.name) if is_flag else key)}
            shared = [term.span() for term in _TERM.finditer(question) if term[0][:5] in stems - {"是", "的", "否"}]
            runs: list[list[int]] = []
            for start, end in shared:
                if runs and start - runs[-1][1] <= 1:
                    runs[-1][1] = end
                else:
                    runs.append([start, end])
            start, end = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
            taken = any(link.kind == "whole" and link.start <= start and end <= link.end for link in linked)
            if end and not taken and not any(link.codes == (code,) for link in linked):
                yield Link(start, end, "near", index, (code,))


def _is_categorical(column: Column) -> bool:
    """A few short values, of which some recur."""
    return 1 < len(column.values) <= _MOST_CATEGORIES and int(column.counts.max()) > 1


def _literal_links(question: str, folded: str) -> list[Link]:
    quantities = find_quantities(question)
    by_span = {(span.start, span.end): span.quantity for span in quantities}
    links = [
        Link(start, end, "period", quantity=by_span.get((start, end)), period=period)  # 2000 may be a year or a price
        for start, end, period in find_periods(question)
        if not any(span.start <= start and end < span.end for span in quantities) or question[end - 1] in "年月度"
    ]
    for (start, end, quantity), following in zip(quantities, [*quantities[1:], None], strict=False):
        in_range = following and _RANGE_MARK.fullmatch(folded, end, following.start)
        if following and in_range and not quantity.written_unit:  # 3到5万 starts at 3万
            scale = (
                (following.quantity.value / plain)
                if (plain := following.quantity.to(following.quantity.written_unit))
                else 1
            )
            if quantity.value * scale <= following.quantity.value:
                quantity = Quantity(quantity.value * scale, following.quantity.unit, following.quantity.scale)
        if all(end <= link.start or link.end <= start for link in links) and not _EDGE.match(
            folded, max(start - 1, 0), start + 1
        ):
            links.append(Link(start, end, "number", quantity=quantity))
    for word in _NUMBER_WORD.finditer(folded):
        if all(word.end() <= link.start or link.end <= word.start() for link in links):
            links.append(Link(*word.span(), "number", quantity=Quantity(_NUMBER_WORDS[word[0]])))
    return links


def find_links(question: str, relation: Relation) -> list[Link]:
    """At most `MOST_LINKS` links, in the order of the question. Every record of the table is searched."""
    folded = normalize_chars(question).replace("\n", " ")
    terms = [term.span() for term in _TERM.finditer(folded)]
    links = _literal_links(question, folded)
    for index, column in enumerate(relation.columns):
        if column.kind == "text":
            found = _value_links(folded, terms, index, column)
            links += [*found, *(_category_links(folded, index, column, found) if _is_categorical(column) else ())]
    wholes = [link for link in links if link.kind in ("whole", "typo")]

    def is_inside_a_value(link: Link) -> bool:
        longer = (w for w in wholes if w.start <= link.start and link.end <= w.end)
        return link.kind != "whole" and any(w.end - w.start > link.end - link.start for w in longer)

    links = [link for link in links if not is_inside_a_value(link)]
    links.sort(key=lambda link: (link.kind == "near", link.kind == "part", link.start - link.end))
    return sorted(links[:MOST_LINKS], key=lambda link: (link.start, link.end))
