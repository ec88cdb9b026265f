"""Generates the demo's web site, with the kinds of page that a real crawl finds.

Nothing is escaped: all text comes from `subjects`, which has no markup characters.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

from fewtab.synthesis.sample.entities import Listing, invent, invent_listing
from fewtab.synthesis.sample.subjects import SUBJECTS, Subject

_REPRINT_EVERY = 25
_ASIDES = "本页内容均为程序生成。|欢迎收藏本页，方便下次查阅。|排列顺序不分先后。|更多内容请看栏目首页。"


def write_site(folder: Path, seed: int, pages: int) -> None:
    """Writes `pages` content pages, a list for each subject, index.html, robots.txt and one page that it forbids."""
    rng = Random(f"site {seed}")
    files = {"robots.txt": "User-agent: *\nDisallow: /private/\n"}
    links: dict[Subject, list[str]] = {}
    subject, title, body = SUBJECTS[0], "", ""
    for number in range(pages):
        if number % _REPRINT_EVERY == _REPRINT_EVERY - 1:
            title += "（转载）"  # the previous page again, for de-duplication to find
        else:
            subject = SUBJECTS[number % len(SUBJECTS)]
            # Entity pages keep to a few subjects, so that even a small site has infoboxes to merge.
            title, body = (_entity_page if number % 4 == 0 else _listing_page)(subject, rng)
        files[f"item/{number}.html"] = _page(title, subject.topics, body)
        links.setdefault(subject, []).append(_link(f"item/{number}", title))
    sections = []
    for number, (subject, items) in enumerate(links.items()):
        files[f"list/{number}.html"] = _page(subject.topics[1], subject.topics, _bullets(items))
        sections.append(_link(f"list/{number}", subject.topics[1]))
    files["private/draft.html"] = _page("未公开的草稿", (), _listing_page(SUBJECTS[0], rng)[1])
    files["index.html"] = _page("首页", (), _bullets([*sections, _link("private/draft", "草稿")]))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def _page(title: str, topics: Sequence[str], body: str) -> str:
    crumbs = " &gt; ".join(_link("index", name) for name in ("首页", *topics[:2]))
    menu = [("首页", "栏目", "最新"), ("关于", "帮助", "联系")]
    navigation = "".join(_row(_link("index", name) for name in names) for names in menu)
    return (
        f'<!DOCTYPE html>\n<html lang="zh"><head><meta charset="utf-8"><title>{title}</title>\n'
        f'<meta name="keywords" content="{",".join(topics)}"></head>\n'
        f'<body><div class="breadcrumb">{crumbs}</div>\n<h1>{title}</h1>\n{body}\n'
        f"<table>{navigation}</table></body></html>\n"
    )


def _entity_page(subject: Subject, rng: Random) -> tuple[str, str]:
    """A summary, an infobox as a `dl` or a `table`, and a listing of related entities."""
    entity = invent_listing(subject, rng, 1, set())
    pairs = list(zip(*entity.table.grid, strict=True))
    name = entity.table.rows[0][0]
    if rng.random() < 0.5:
        items = "".join(f"<dt>{key}</dt><dd>{value}</dd>\n" for key, value in pairs)
        infobox = f'<dl class="basic-info">\n{items}</dl>'
    else:
        items = "".join(f"<tr><th>{key}</th><td>{value}</td></tr>\n" for key, value in pairs)
        infobox = f'<table class="infobox"><tr><th colspan="2">{name}</th></tr>\n{items}</table>'
    return name, f"{_paragraph(entity, rng)}\n{infobox}\n{_section(subject, rng)[1]}"


def _listing_page(subject: Subject, rng: Random) -> tuple[str, str]:
    titles, sections = zip(*(_section(subject, rng) for _ in range(rng.choice([1, 1, 2]))), strict=True)
    return titles[0], "\n".join(sections)


def _section(subject: Subject, rng: Random) -> tuple[str, str]:
    """A heading and a table in one of the layouts, between sentences that mention its cells."""
    listing = invent_listing(subject, rng, rng.randint(3, 10), set())
    layout = rng.choice([_tagged, _tagged, _untagged, _untagged, _sideways, _grouped, _two_levels])
    table = f"<table>\n{layout(listing.table.grid)}</table>"
    title = listing.table.title
    return title, f"<h2>{title}</h2>\n{_paragraph(listing, rng)}\n{table}\n{_paragraph(listing, rng)}"


def _paragraph(listing: Listing, rng: Random) -> str:
    return f"<p>{''.join(listing.claim(*cell) for cell in listing.facts(rng, 2))}{invent(_ASIDES, rng)}</p>"


type Grid = Sequence[Sequence[str]]


def _tagged(grid: Grid) -> str:
    return _row(grid[0], "th") + _untagged(grid[1:])


def _untagged(grid: Grid) -> str:
    return "".join(map(_row, grid))


def _sideways(grid: Grid) -> str:
    return "".join(_row(cells, lead=f"<th>{name}</th>") for name, *cells in zip(*grid, strict=True))


def _grouped(grid: Grid) -> str:
    """The second column moves to the front, and its equal cells merge."""
    header, *rows = ([group, name, *rest] for name, group, *rest in grid)
    lines = [_row(header, "th")]
    for group, members in groupby(sorted(rows), key=lambda cells: cells[0]):
        first, *others = (cells[1:] for cells in members)
        lines += [_row(first, lead=f'<td rowspan="{len(others) + 1}">{group}</td>'), _untagged(others)]
    return "".join(lines)


def _two_levels(grid: Grid) -> str:
    kind, *names = grid[0]
    top = f'<tr><th rowspan="2">{kind}</th><th colspan="{len(names)}">详细资料</th></tr>\n'
    return top + _tagged([names, *grid[1:]])


def _row(cells: Iterable[str], tag: str = "td", lead: str = "") -> str:
    return f"<tr>{lead}{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>\n"


def _link(page: str, text: str) -> str:
    return f'<a href="/{page}.html">{text}</a>'


def _bullets(items: Iterable[str]) -> str:
    return "<ul>\n" + "".join(f"<li>{item}</li>\n" for item in items) + "</ul>"
