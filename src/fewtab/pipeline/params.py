"""params.yaml as typed settings. A key that the file leaves out takes its default, the `public` preset's value."""

import difflib
import json
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from fewtab import paths
from fewtab.authoring.settings import AuthoringSettings
from fewtab.baselines.comparison.settings import FillerComparisonSettings, LearnerComparisonSettings
from fewtab.corpus.settings import CorpusSettings, CrawlSettings, ExtractSettings, ValidateSettings
from fewtab.datasets.settings import DatasetSettings
from fewtab.errors import FewtabError
from fewtab.fewtpt.ranking.settings import RankerSettings
from fewtab.fewtpt.settings import AdaptSettings, FitSettings, PretrainSettings
from fewtab.fewtud.settings import BenchmarkSettings, GridSettings
from fewtab.mucef.settings import FillDataSettings, MucefSettings
from fewtab.settings import Settings
from fewtab.yaml_file import read_yaml


@dataclass(frozen=True)
class ClusterSettings(Settings):
    """Where shards and few-shot runs are computed. No result depends on it, so changing it reruns nothing."""

    workers: int = field(default=0, doc="processes on this machine; 0 is one a core")
    address: str = field(default="", doc="a Dask scheduler, such as tcp://127.0.0.1:8786, to use instead")

    def __post_init__(self) -> None:
        self.at_least(0, "workers")


@dataclass(frozen=True)
class Params(Settings):
    datasets: DatasetSettings = field(default_factory=DatasetSettings)
    crawl: CrawlSettings = field(default_factory=CrawlSettings)
    extract: ExtractSettings = field(default_factory=ExtractSettings)
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    validate: ValidateSettings = field(default_factory=ValidateSettings)
    pretrain: PretrainSettings = field(default_factory=PretrainSettings)
    programs: RankerSettings = field(default_factory=RankerSettings)
    fewtud: BenchmarkSettings = field(default_factory=BenchmarkSettings)
    grid: GridSettings = field(default_factory=GridSettings)
    adapt: AdaptSettings = field(default_factory=AdaptSettings)
    fit: FitSettings = field(default_factory=FitSettings)
    compare_learners: LearnerComparisonSettings = field(default_factory=LearnerComparisonSettings)
    fill_data: FillDataSettings = field(default_factory=FillDataSettings)
    mucef: MucefSettings = field(default_factory=MucefSettings)
    compare_fillers: FillerComparisonSettings = field(default_factory=FillerComparisonSettings)
    authoring: AuthoringSettings = field(default_factory=AuthoringSettings)
    cluster: ClusterSettings = field(default_factory=ClusterSettings)


def load_params(path: Path = paths.PARAMS, overrides: Mapping[str, Any] | None = None) -> Params:
    return parse_params(overridden(read_sections(path), overrides or {}), str(path))


def read_sections(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise FewtabError(f"{path}: no such file; run this in a workspace, which `fewtab init DIR` creates")
    sections = read_yaml(path)
    if not isinstance(sections, dict):
        raise FewtabError(f"{path}: expected one section a stage, such as `pretrain:`")
    return sections


def overridden(sections: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with `overrides` applied; `{"pretrain.steps": 9}` and `{"pretrain": {"steps": 9}}` say the same."""
    result = deepcopy(dict(sections))
    for key, value in overrides.items():
        name, _, rest = str(key).partition(".")
        inner = {rest: value} if rest else value
        if isinstance(inner, Mapping) and inner:
            current = result.get(name)
            result[name] = overridden(current if isinstance(current, Mapping) else {}, inner)
        else:
            result[name] = inner
    return result


def parse_params(sections: Mapping[str, Any], source: str) -> Params:
    """Validates the sections. One error names every unknown key and bad value."""
    # Strict JSON validation takes a list for a tuple and 1 for 1.0, but not "3" or true for a number.
    document = json.dumps({name: {} if keys is None else keys for name, keys in sections.items()}, default=str)
    try:
        return TypeAdapter(Params).validate_json(document, strict=True)
    except ValidationError as error:
        raise FewtabError("\n".join(f"{source}: {explain(fault)}" for fault in error.errors())) from None


def explain(fault: ErrorDetails) -> str:
    """Words one of pydantic's errors in terms of params.yaml."""
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":
        return f"{key}.{fault['ctx']['error']}"  # a settings class opens its message with the field's name
    if fault["type"] == "missing":
        return f"{key} is missing"
    if fault["type"] != "unexpected_keyword_argument":
        return f"{key}: {fault['msg'].removeprefix('Input ')}, not {json.dumps(fault['input'], ensure_ascii=False)}"
    known = asdict(Params())
    for name in fault["loc"][:-1]:
        known = known.get(str(name), {}) if isinstance(known, dict) else {}
    close = difflib.get_close_matches(str(fault["loc"][-1]), known or (), n=1)
    return f"unknown key {key}" + (f"; did you mean {close[0]}?" if close else "")


def render_params(params: Params) -> str:
    """The text of a params.yaml that has every key, with its field's description as a comment."""
    return "\n".join(render(params, "")).lstrip() + "\n"


def render(settings: Any, indent: str) -> Iterator[str]:
    for key in fields(settings):
        value, comment = getattr(settings, key.name), f"  # {key.doc}" if key.doc else ""
        if is_dataclass(value):
            yield f"{indent or '\n'}{key.name}:{comment}"
            yield from render(value, f"{indent}  ")
        elif isinstance(value, tuple) and len(inline(value)) > 80:
            yield f"{indent}{key.name}:{comment}"
            yield from (f"{indent}  - {inline(item)}" for item in value)
        else:
            yield f"{indent}{key.name}: {inline(value)}{comment}"


def inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=vars)
