import pytest
from tokenizers import Tokenizer

from fewtab.fewtpt.encoding.encoder import Encoder
from fewtab.fewtpt.settings import EncodingSettings
from fewtab.nn.vocabulary import Vocabulary
from fewtab.retrieval.idf import IDF
from fewtab.tables.table import Table


@pytest.fixture(scope="session")
def encoder_with(tiny_backbone):
    vocabulary = Vocabulary(Tokenizer.from_file(str(tiny_backbone / "tokenizer.json")))
    idf = IDF.among([Table.from_rows(["名称"], [["的"]])])
    return lambda **settings: Encoder(EncodingSettings(**settings), vocabulary, idf)
