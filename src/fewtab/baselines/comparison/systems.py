"""The learners that are compared: those of the paper's Table 3, and the steps of its Figure 6 followed by ours."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from transformers import AutoConfig

from fewtab.baselines.comparison.settings import LearnerComparisonSettings
from fewtab.errors import FewtabError
from fewtab.fewtpt.settings import EncodingSettings, ModelSettings, PretrainSettings
from fewtab.nn.published import published
from fewtab.problems.example import TaskName

type Kind = Literal["lexical", "bert", "sdcup", "tabert", "fewtpt"]
SDCUP_TASKS: tuple[TaskName, ...] = ("selection", "verification")
ABLATED_SETS, ABLATED_N = ("qa", "schema"), 2
_PAPER_BATCH = 4  # tables


@dataclass(frozen=True)
class System:
    name: str
    kind: Kind
    settings: PretrainSettings
    tuned_as: System | None = None  # the system whose tuned rate and steps it uses, if it is not tuned itself
    against: str = ""  # in the ablation, the system that it differs from by one change

    @property
    def is_pretrained(self) -> bool:
        return self.kind in ("tabert", "fewtpt")

    def takes(self, task: TaskName) -> bool:
        return self.kind != "sdcup" or task in SDCUP_TASKS


def _systems(pretrain: PretrainSettings, settings: LearnerComparisonSettings) -> dict[str, System]:
    shared = ("local_pages", "processes", "batches_per_step", "workers", "bf16", "checkpoint_seconds", "seed")
    model = ModelSettings(pretrain.model.backbone, pretrain.model.layers)
    ours = PretrainSettings(
        model,
        minutes=settings.minutes,
        frozen_layers=model.layers,
        **{name: getattr(pretrain, name) for name in shared},
    )
    paper = replace(
        ours,
        model=replace(
            model,
            width=published(AutoConfig.from_pretrained, model.backbone).hidden_size,
            cell_layers=0,
            encoding=EncodingSettings(layout="linearised", match_features=False),
        ),
        objectives=("mlm", "rrp", "crp"),
        tables_per_batch=_PAPER_BATCH,
        learning_rate=settings.pretrain_learning_rate,
        backbone_learning_rate=settings.pretrain_learning_rate,
        frozen_layers=0,
        dropout=settings.dropout,
    )
    systems = [
        System("lexical", "lexical", ours),
        System("BERT", "bert", paper),
        System("SDCUP", "sdcup", paper),
        System("TaBERT", "tabert", paper),
        System("FewTPT-paper", "fewtpt", paper),
        System("FewTPT", "fewtpt", ours),
    ]
    return {system.name: system for system in systems}


def compared(pretrain: PretrainSettings, settings: LearnerComparisonSettings) -> list[System]:
    known = _systems(pretrain, settings)
    names = [name for name in dict.fromkeys(settings.models) if name != "SDCUP" or settings.sdcup]
    if not names:
        raise FewtabError("compare_learners.sdcup must name SDCUP's checkpoint file")
    return [known[name] for name in names]


def ablated(pretrain: PretrainSettings, settings: LearnerComparisonSettings) -> list[System]:
    """Each system adds one part to the one before, up to our default. The last two each remove one part from that."""
    known = _systems(pretrain, settings)
    paper, ours = known["FewTPT-paper"], known["FewTPT"]
    steps = [known["BERT"]]

    def add(name: str, like: System, model: ModelSettings, **changes: Any) -> None:
        steps.append(System(name, "fewtpt", replace(like.settings, model=model, **changes), like, steps[-1].name))

    ungated = replace(paper.settings.model, gated_fusion=False)
    matching = replace(paper.settings.model, encoding=EncodingSettings(layout="linearised"))
    layered = replace(ours.settings.model, encoding=matching.encoding)
    add("MLM", paper, ungated, objectives=("mlm",))
    add("CRP", paper, ungated, objectives=("mlm", "crp"))
    add("RRP", paper, ungated)
    add("gated fusion", paper, paper.settings.model)
    add("match features", paper, matching)
    add("cell layers", paper, layered, learning_rate=ours.settings.learning_rate)
    add("separate frozen BERT", ours, ours.settings.model, objectives=paper.settings.objectives)
    add("pre-trained heads", ours, ours.settings.model)
    without = {
        "no cell layers": replace(ours.settings, model=replace(ours.settings.model, cell_layers=0)),
        "no balanced sampling": replace(ours.settings, balance=0.0),
    }
    return [*steps, *(System(name, "fewtpt", changed, ours, steps[-1].name) for name, changed in without.items())]
