"""XLSX and XLSM workbooks, in Transitional or Strict Open XML."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import compress, count, pairwise

from lxml import etree

from fewtab.tables.files.cells import float_text
from fewtab.tables.files.limits import FileBudget
from fewtab.tables.files.workbooks.archive import Element, OfficePackage, attributes, elements, local_name
from fewtab.tables.files.workbooks.grid import GridBuilder, Sheet, shown_text
from fewtab.tables.files.workbooks.number_formats import EPOCH_1900, EPOCH_1904, date_text, style_formatters
from fewtab.tables.table import Position, Table

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,3})\$?([0-9]{1,7})")
# A cell and a shared string as nearly every program writes them. The last group is the value.
_PLAIN_CELL = re.compile(
    r'<c r="([A-Z]{1,3}+)([0-9]{1,7}+)"((?: s="[0-9]++"|)(?: t="[a-zA-Z]++"|))'
    r"(?:>(?:<v>|<is><t[^<>/]*+>|<f[^<]*+(?:</f>|)<v>)([^<]++)(?:</v>|</t></is>)</c>| ?/>|></c>)"
)
_PLAIN_STRING = re.compile(r"<si><t[^<>/]*>([^<]*)</t></si>")
_ROW_TAGS = re.compile(r"(?:</row>|<row [^<>]*>|\s)*+")
_JOINT = "\uf8f0"  # a private-use character, between values that are unescaped together


def _plain_groups(chunk: bytes, pattern: re.Pattern[str]) -> list[list[str]] | None:
    """The text before each match of `pattern`, then each group's texts; or None if the chunk holds other elements."""
    with suppress(UnicodeDecodeError, etree.XMLSyntaxError):
        text = chunk.decode()
        pieces, step = pattern.split(text), pattern.groups + 1
        if len(pieces) > 1 and "DISPIMG" not in text and _ROW_TAGS.fullmatch("".join(pieces[::step])):
            groups = [pieces[start::step] for start in range(step)]
            if "&" in text or "\r" in text:
                joined = _JOINT.join(value or "" for value in groups[-1])
                groups[-1] = (etree.fromstring(f"<v>{joined}</v>").text or "").split(_JOINT)
            if len(groups[-1]) == len(pieces) // step:
                return groups
    return None


def _divert_plain(
    chunks: Iterable[bytes], end_tag: bytes, pattern: re.Pattern[str], take: Callable[..., None]
) -> Iterator[bytes]:
    """Yield the XML that needs a parser. Runs of whole, plain elements go to `take`, which is several times as fast."""
    rest, between_elements = b"", False
    for chunk in chunks:
        body, found, rest = (rest + chunk).rpartition(end_tag)
        if not found:
            yield rest
            rest = b""
        elif between_elements and (groups := _plain_groups(body + found, pattern)):
            take(*groups)
        else:
            yield body + found
        between_elements = bool(found)
    yield rest


def _string(text: str) -> str:
    return shown_text(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text)


def _rich_text(item: Element) -> str:
    """The runs of a string, less its phonetic guide."""
    return "".join(run.text or "" for run in item.iter("{*}t") if local_name(run.getparent()) != "rPh")


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def cell_position(reference: str) -> Position:
    if not (match := _REFERENCE.fullmatch(reference)):
        raise ValueError(f"{reference!r} is not a cell reference")
    return int(match[2]), _column_number(match[1])


@lru_cache(maxsize=1024)
def _column_numbers(columns: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(map(_column_number, columns))


class _Workbook:
    def __init__(self, content: bytes, budget: FileBudget) -> None:
        self.package, self.budget = OfficePackage(content, budget, ".xml"), budget
        self.epoch = EPOCH_1900
        self.entries: list[dict[str, str]] = []  # each sheet's name, state and link
        for element in elements(self.package.chunks(self.package.workbook), "sheet", "workbookPr"):
            if local_name(element) == "sheet":
                self.entries.append(attributes(element))
            elif element.get("date1904") in ("1", "true"):
                self.epoch = EPOCH_1904
        self.formatter = style_formatters(*self._styles(), self.epoch)
        self.strings = self._shared_strings()
        self.converter = cache(self._converter)

    def _styles(self) -> tuple[list[int], dict[int, str]]:
        format_ids, codes = [], {}
        part = self.package.find("styles")
        for element in elements(self.package.chunks(part), "xf", "numFmt") if part else ():
            parent = local_name(element.getparent())
            if parent == "cellXfs":
                format_ids.append(int(element.get("numFmtId") or 0))
            elif parent == "numFmts":
                codes[int(element.get("numFmtId") or 0)] = _string(element.get("formatCode", ""))
        return format_ids, codes

    def _shared_strings(self) -> list[str]:
        strings: list[str] = []
        if part := self.package.find("sharedStrings"):
            chunks = self.package.chunks(part)
            rest = _divert_plain(chunks, b"</si>", _PLAIN_STRING, lambda _, texts: strings.extend(map(_string, texts)))
            for item in elements(rest, "si"):
                strings.append(_string(_rich_text(item)))
        return strings

    def _converter(self, style_and_type: str) -> Callable[[str], str]:
        """The function from a stored value to its text, for cells with these attributes: ` s="3" t="n"`."""
        given = dict(re.findall(r'(\w)="(\w+)"', style_and_type))
        show, strings = self.formatter(int(given.get("s", 0))), self.strings
        match given.get("t", "n"):
            case "s":
                return lambda value: strings[int(value)]
            case "b":
                return lambda value: "FALSE" if value.strip() in ("0", "false") else "TRUE"
            case "d":
                return partial(date_text, show, self.epoch)
            case "n":
                is_general = show is float_text
            case _:
                return _string

        def number(value: str) -> str:
            if is_general and value.isdigit():  # keeps every digit of a long identifier
                return value
            try:
                return show(float(value))
            except ValueError, OverflowError:  # some exporters store text without saying so
                return _string(value)

        return number

    def _texts(self, kinds: list[str], values: list[str]) -> Iterable[str]:
        """The texts of stored values. Cells of one kind, as in most columns, need no Python call each."""
        kind = kinds[0]
        if kinds.count(kind) < len(kinds) or not all(values):
            return [self.converter(kind)(value) if value else "" for kind, value in zip(kinds, values, strict=True)]
        if kind.endswith('t="s"'):
            return map(self.strings.__getitem__, map(int, values))
        if kind in ("", ' t="n"') and self.formatter(0) is float_text and "".join(values).isdigit():
            return values
        distinct = set(values)
        return map(dict(zip(distinct, map(self.converter(kind), distinct), strict=True)).__getitem__, values)

    def _cell_text(self, cell: Element) -> str:
        value, formula, kind = "", None, cell.get("t", "n")
        for child in cell:
            match local_name(child):
                case "v":
                    value = value or child.text or ""
                case "is":
                    value, kind = _rich_text(child), "inlineStr"
                case "f":
                    formula = f"={child.text or ''}"
        # A formula that was never computed has no value, but its cell is not empty. That of a picture is.
        if formula and ((not value and kind != "str") or not shown_text(formula)):
            return shown_text(formula)
        return value and self.converter(f' s="{cell.get("s", 0)}" t="{kind}"')(value)

    def read(self, name: str, link: str) -> Table:
        grid, row = GridBuilder(name, self.budget), 0

        def take(gaps: list[str], letters: list[str], rows: list[str], kinds: list[str], values: list[str]) -> None:
            nonlocal row
            row, texts = int(rows[-1]), values.copy()
            starts = [0, *compress(count(1), gaps[1:])]  # of each row: only row tags stand between cells
            width = starts[1]
            for column in range(width):
                texts[column::width] = self._texts(kinds[column::width], values[column::width])
            names, shown = tuple(letters), tuple(texts)
            runs = [(int(rows[a]), _column_numbers(names[a:b]), shown[a:b]) for a, b in pairwise(starts)]
            grid.add_runs(runs, texts)

        chunks = _divert_plain(self.package.sheet_chunks(link), b"</row>", _PLAIN_CELL, take)
        for element in elements(chunks, "row", "mergeCell"):
            if local_name(element) == "mergeCell":
                first, _, last = element.get("ref", "").partition(":")
                with suppress(ValueError):  # a range of whole rows or columns
                    grid.merges.append((*cell_position(first), *cell_position(last)))
            elif local_name(element.getparent()) == "sheetData":  # drawings have a `row` too
                row, column, texts = int(element.get("r", row + 1)), 0, {}
                for cell in element.iterchildren("{*}c"):
                    reference = cell.get("r")  # rows and cells may leave their positions implicit
                    row, column = cell_position(reference) if reference else (row, column + 1)
                    texts[column] = self._cell_text(cell)
                grid.add_row(row, texts)
        return grid.build()


def sheets(content: bytes, budget: FileBudget) -> Iterator[Sheet]:
    book = _Workbook(content, budget)
    for entry in book.entries:
        name, link = entry.get("name", ""), entry.get("id", "")
        if book.package.has_cells(link):
            yield Sheet(name, entry.get("state", "visible") == "visible", partial(book.read, name, link))
