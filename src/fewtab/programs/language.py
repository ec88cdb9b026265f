"""The programs that answer questions and check statements. A column is an index into `Relation.columns`."""

from dataclasses import dataclass
from typing import Literal

from fewtab.tables.periods import Period

type Comparison = Literal["=", "!=", ">", ">=", "<", "<=", "~"]  # ~ is "about"
type Function = Literal["cell", "count", "distinct", "sum", "mean", "max", "min"]  # "cell" reads one record
type Bucket = Literal["value", "month", "quarter", "year"]
type Quantifier = Literal["some", "all", "only"]


@dataclass(frozen=True, slots=True)
class OneOf:
    codes: tuple[int, ...]  # indexes into the column's distinct values


@dataclass(frozen=True, slots=True)
class Number:
    value: float  # in the column's unit
    precision: float = 0.0  # half of the last digit that was written: 3.5万 stands for 34,500 to 35,500


@dataclass(frozen=True, slots=True)
class OtherColumn:
    column: int


@dataclass(frozen=True, slots=True)
class Mean:
    """The mean of the filter's own column, over all data records."""


@dataclass(frozen=True, slots=True)
class Empty:
    """A blank cell, or a placeholder such as "-"."""


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Numbers or periods, of which the cell equals one."""

    operands: tuple[Operand, ...]


type Operand = OneOf | Number | Period | AnyOf | OtherColumn | Mean | Empty


def alternatives(operand: Operand) -> tuple[Operand, ...]:
    return operand.operands if isinstance(operand, AnyOf) else (operand,)


@dataclass(frozen=True, slots=True)
class Filter:
    column: int
    comparison: Comparison
    operand: Operand


type Filters = tuple[Filter, ...]  # all of them hold


@dataclass(frozen=True, slots=True)
class Select:
    """Cells of the matching records or, with `offset`, of the record that many rows further down."""

    columns: tuple[int, ...]
    filters: Filters
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Aggregate:
    function: Function
    column: int | None  # None counts records
    filters: Filters


@dataclass(frozen=True, slots=True)
class Group:
    """An aggregate for each value of `key`, or for each month, quarter or year of it."""

    key: int
    bucket: Bucket
    aggregate: Aggregate
    having: tuple[Comparison, Number] | None = None


@dataclass(frozen=True, slots=True)
class Rank:
    """The groups in the places `first` to `last`, from 1, with any that tie. With the function "cell" each record
    is a group, and with no column they are in the order of the table."""

    group: Group
    descending: bool
    first: int = 1
    last: int | None = 1


@dataclass(frozen=True, slots=True)
class Compare:
    """left - right, its absolute value, left / right, that as a percentage, or the percentage change from right."""

    operator: Literal["difference", "gap", "ratio", "share", "change"]
    left: Aggregate
    right: Aggregate


type Query = Select | Aggregate | Group | Rank | Compare


@dataclass(frozen=True, slots=True)
class Holds:
    """Some, all, or only the records that match `subject` match `claims`."""

    subject: Filters
    claims: Filters
    quantifier: Quantifier


@dataclass(frozen=True, slots=True)
class Gives:
    """A query's number compares so with `operand`, or its values include `operand`."""

    query: Query
    comparison: Comparison
    operand: OneOf | Number | Period


@dataclass(frozen=True, slots=True)
class Same:
    left: Select
    right: Select


@dataclass(frozen=True, slots=True)
class Statement:
    claim: Holds | Gives | Same
    negated: bool = False


type Program = Query | Statement
