"""The registry of FewTPT's task heads. To add a head, write its module and list its class here."""

from fewtab.fewtpt.heads.base import Head
from fewtab.fewtpt.heads.classification import ClassificationHead
from fewtab.fewtpt.heads.qa import QAHead
from fewtab.fewtpt.heads.schema import SchemaHead
from fewtab.fewtpt.heads.selection import SelectionHead
from fewtab.fewtpt.heads.verification import VerificationHead

HEADS: dict[str, type[Head]] = {
    "qa": QAHead,
    "selection": SelectionHead,
    "schema": SchemaHead,
    "verification": VerificationHead,
    "classification": ClassificationHead,
}
