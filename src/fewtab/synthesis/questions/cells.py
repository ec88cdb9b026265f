"""Invents the cells of a business table's column."""

from collections.abc import Callable
from datetime import date, timedelta
from random import Random

from fewtab.synthesis.questions.attributes import Attribute, pool

type Maker = Callable[[], str]

_YEARS_BEFORE = {"date": (0, 0), "past": (0, 9), "birth": (20, 55)}
_DATE_FORMATS = {
    "zh": ("{0:%Y-%m-%d}", "{0:%Y-%m-%d}", "{0.year}/{0.month}/{0.day}", "{0.year}年{0.month}月{0.day}日"),
    "en": ("{0:%Y-%m-%d}", "{0:%Y-%m-%d}", "{0:%B} {0.day}, {0.year}"),
}


def _names(generator: str, endings: list[str], language: str, rng: Random) -> Maker | None:
    def one(name: str) -> str:
        return rng.choice(pool(language, name))

    def maybe(name: str, chance: float) -> str:
        return one(name) if rng.random() < chance else ""

    def join(*words: str) -> str:
        return ("" if language == "zh" else " ").join(filter(None, words))

    chinese, ending = language == "zh", rng.choice(endings)
    makers: dict[str, Maker] = {
        "person": lambda: (
            join(one("surname"), one("given"), maybe("given", 0.6)) if chinese else join(one("given"), one("surname"))
        ),
        "company": lambda: join(maybe("city", 0.7 * chinese), one("brand"), one("trade"), one("legal")),
        "place": lambda: join(one("city"), ending),
        "title": lambda: join(one("brand"), rng.choice(endings)),
        "goods": lambda: join(maybe("kind", 0.4), one("goods")),
        "city": lambda: one("city"),
        "province": lambda: one("province"),
        "address": lambda: join(one("city"), one("street"), f"{rng.randint(1, 300)}{'号' * chinese}"),
        "email": lambda: f"{rng.choice(pool('en', 'given')).lower()}{rng.randint(1, 99)}@example.com",
        "sparse": lambda: rng.choice(endings) if rng.random() < 0.4 else "",
    }
    return makers.get(generator)


def _numbers(generator: str, arguments: list[str], language: str, rng: Random) -> tuple[Maker, str]:
    if generator == "percent":
        return lambda: f"{rng.uniform(1, 99):.1f}%", ""
    low, high = map(int, arguments[:2])
    money = ("元", "元", "") if language == "zh" else ("USD", "$", "")
    unit = rng.choice(arguments[2].split(",") if arguments[2:] else money if generator == "money" else [""])
    decimals = {"money": rng.choice((0, 0, 1, 2)), "decimal": 1}.get(generator, 0)
    shape = f"{{:{',' * (rng.random() < 0.15)}.{decimals}f}}"
    if unit and rng.random() < 0.15:  # the unit stands in each cell, and not in the header
        shape, unit = ("$" + shape if unit in ("USD", "$") else shape + unit), ""
    return lambda: shape.format(rng.uniform(low, high)), unit


def cell_maker(attribute: Attribute, language: str, year: int, rng: Random) -> tuple[Maker, str]:
    """A function that invents cells of one style, and the unit that belongs in the header."""
    generator, rest = attribute.generator, attribute.values.partition(" ")[2]
    if generator in ("money", "count", "decimal", "percent"):
        return _numbers(generator, rest.split(), language, rng)
    if generator in _YEARS_BEFORE:
        shape, (least, most) = rng.choice(_DATE_FORMATS[language]), _YEARS_BEFORE[generator]
        return lambda: shape.format(date(year - rng.randint(least, most), 1, 1) + timedelta(rng.randrange(365))), ""
    if generator == "month":
        shape = rng.choice(
            ("{0.month}月", "{0:%Y-%m}", "{0.year}年{0.month}月") if language == "zh" else ("{0:%B}", "{0:%Y-%m}")
        )
        return lambda: shape.format(date(year, rng.randint(1, 12), 1)), ""
    if generator == "year":
        return lambda: str(year - rng.randrange(6)), ""
    if generator == "id":
        prefix, digits = rng.choice(rest.split(",")), rng.choice((3, 3, 4, 6, 8))
        return lambda: f"{prefix}{rng.randrange(10 ** min(digits, 5)):0{digits}}", ""
    if generator == "digits":
        prefixes, _, count = rest.rpartition(" ")
        return lambda: rng.choice(prefixes.split(",")) + "".join(rng.choices("0123456789", k=int(count))), ""
    if maker := _names(generator, rest.split(","), language, rng):
        return maker, ""
    categories = [category.partition("~")[0] for category in rng.choice(attribute.values.split("/")).split(",")]
    return lambda: rng.choice(categories), ""


def other_wordings(attribute: Attribute, value: str) -> list[str]:
    """The other ways to say a category, such as 没付款 for 未付款."""
    forms = (category.split("~") for category in attribute.values.replace("/", ",").split(","))
    return [other for first, *others in forms if first == value for other in others]
