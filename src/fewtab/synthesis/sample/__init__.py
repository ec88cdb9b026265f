"""The demo preset's data: a generated Chinese site, and generated labels on tables that are not on it.

Every name and figure is invented, so scores on it mean nothing. The same seed gives the same bytes.
"""

from fewtab.synthesis.sample.labels import LabelledTable, labelled_sample
from fewtab.synthesis.sample.site import write_site

__all__ = ["LabelledTable", "labelled_sample", "write_site"]
