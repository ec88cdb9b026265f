"""Labels for schema detection from text-to-SQL data: the columns that a question's query names.

Queries are scanned, not parsed, because SQL parsers refuse unquoted names and values such as 2018年营收 and 30%.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|[()]|[^\s'"`(),;=<>!+*/-]+""")
_CLAUSES = {"from", "on", "where", "group", "having", "order", "limit"}

type Select = dict[str, list[str]]  # clause -> its lower-cased words
type Headers = Mapping[str, Sequence[str]]  # table -> its columns


def scan(sql: str) -> list[Select]:
    """Each SELECT of the query, subqueries and the arms of a union included, in order of writing."""
    selects: list[Select] = []
    nesting: list[tuple[Select, str]] = [(defaultdict(list), "")]  # the SELECT and clause at each open bracket
    for token in _TOKEN.findall(sql.lower()):
        select, clause = nesting[-1]
        if token == "(":
            nesting.append((select, clause))
        elif token == ")":
            nesting = nesting[:-1] or nesting
        elif token == "select":
            selects.append(defaultdict(list))
            nesting[-1] = selects[-1], token
        elif token == "join" or token in _CLAUSES:
            nesting[-1] = select, "from" if token == "join" else token
        elif not token.startswith("'"):
            select[clause].append(token.strip('"`'))
    return selects


def one_table_label(sql: str, headers: Headers) -> tuple[str, tuple[str, ...]] | None:
    """The table and its columns in SELECT, WHERE and ORDER BY, if the query is about one table and all are in it.

    A query that names no column there, such as a count per group, is labelled with its GROUP BY columns.
    """
    selects = scan(sql)
    outermost = next(filter(None, (_sources(select, headers) for select in selects)), {})
    if len(set(outermost.values())) != 1:
        return None
    table = next(iter(outermost.values()))
    for clauses in (("select", "where", "order"), ("group",)):
        found = {
            column
            for select in selects
            for clause in clauses
            for column in _columns(select[clause], _sources(select, headers) or outermost, headers)
        }
        if any(owner != table for owner, _ in found):
            return None
        if found:
            return table, tuple(column for column in dict.fromkeys(headers[table]) if (table, column) in found)
    return None


def _sources(select: Select, headers: Headers) -> dict[str, str]:
    """The tables that a SELECT reads, by their names and aliases."""
    tables = {table.lower(): table for table in headers}
    words = select["from"]
    sources = {word: tables[word] for word in words if word in tables}
    triples = zip(words, words[1:], words[2:], strict=False)
    return sources | {alias: tables[word] for word, keyword, alias in triples if keyword == "as" and word in tables}


def _columns(words: Sequence[str], sources: Mapping[str, str], headers: Headers) -> Iterator[tuple[str, str]]:
    """(table, column) for each word that names a column."""
    for word in words:
        qualifier, _, name = word.partition(".")
        tables, name = ([sources[qualifier]], name) if name and qualifier in sources else (list(sources.values()), word)
        yield from ((table, column) for table in tables for column in headers[table] if column.lower() == name)
