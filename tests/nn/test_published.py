import json
import pickle
import shutil
import subprocess
import sys
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from fewtab.errors import FewtabError
from fewtab.nn import vocabulary as vocabulary_module
from fewtab.nn.published import REVISIONS, load_bert, published
from fewtab.nn.vocabulary import Vocabulary


def write_backbone(folder, model):
    """A BERT without a masked-language-model head, under a tokenizer with this model."""
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=tokenizer.get_vocab_size(), **sizes)).save_pretrained(folder)
    return str(folder)


PIECES = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *"abcdefghijklmnop茶</>s"]


def test_a_sentencepiece_backbone_without_a_head_loads_alike_each_time(tmp_path):
    name = write_backbone(tmp_path, models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=3))
    with pytest.warns(UserWarning, match="no masked-language-model head"):
        first, tokenizer = load_bert(name, 1, masked_lm=True)
    torch.rand(1)
    torch.testing.assert_close(load_bert(name, 1)[0].state_dict(), first.state_dict(), rtol=0, atol=0)
    vocabulary = Vocabulary(tokenizer)
    assert (vocabulary.cls, vocabulary.sep, vocabulary.mask) == (0, 2, 4)
    assert PIECES.index("茶") in vocabulary.split("茶")[0]
    assert not {0, 2, 4} & set(vocabulary.split("<s>茶</s><mask>")[0])


def test_an_unsupported_tokenizer_is_refused_by_name(tmp_path):
    name = write_backbone(tmp_path, models.BPE({piece: index for index, piece in enumerate(PIECES)}, []))
    with pytest.raises(FewtabError, match=f"backbone {name}: the tokenizer is neither"):
        load_bert(name, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "roberta"}, "model_type is 'roberta'"),
        ({"hidden_act": "relu"}, "hidden_act is 'relu'"),
        ({"max_position_embeddings": 128}, "128 positions"),
        ({"num_hidden_layers": 2}, "has 2 layers, not 3"),
        ({"num_hidden_layers": 3}, "weights lack bert.encoder.layer.2"),
    ],
)
def test_an_unsupported_backbone_is_refused_by_name(tiny_backbone, tmp_path, change, message):
    config = shutil.copytree(tiny_backbone, tmp_path / "bert") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(FewtabError, match=f"backbone {config.parent}: .*{message}"):
        load_bert(str(config.parent), 3)


def test_an_empty_folder_is_refused_by_name(tmp_path):
    with pytest.raises(FewtabError, match=f"checkpoint {tmp_path}: "):
        load_bert(str(tmp_path), 1)


def test_a_hub_name_is_pinned_to_a_revision(tmp_path):
    def load(source, revision=None, **options):
        return source, revision

    default = "google-bert/bert-base-chinese"
    assert published(load, default) == (default, REVISIONS[default])
    assert published(load, f"{default}@abc") == (default, "abc")
    (tmp_path / "a@b").mkdir()
    assert published(load, str(tmp_path / "a@b")) == (str(tmp_path / "a@b"), None)


class CutDownloads(BaseHTTPRequestHandler):
    """A hub that announces 1,000 bytes and closes the connection without sending them."""

    def do_HEAD(self):
        self.send_response(200)
        for header in {"Content-Length": "1000", "ETag": '"1"', "X-Repo-Commit": "a" * 40}.items():
            self.send_header(*header)
        self.end_headers()

    do_GET = do_HEAD

    def log_message(self, *arguments):
        pass


def test_a_cut_download_is_reported_as_one(tmp_path, monkeypatch):
    program = """
import time
time.sleep = lambda seconds: None  # the hub's retries
from fewtab.nn.published import load_bert
load_bert("owner/model", 1)
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), CutDownloads) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
        server.shutdown()
    message = result.stderr.splitlines()[-1]
    assert "FewtabError: checkpoint owner/model: " in message
    assert "closed connection" in message


def test_half_an_emoji_is_one_character_to_the_tokenizer(tiny_backbone):
    vocabulary = pickle.loads(pickle.dumps(Vocabulary(load_bert(str(tiny_backbone), 1)[1])))
    ids, offsets = vocabulary.split("茶\ud83d叶")
    assert ids[::2] == vocabulary.split("茶叶")[0]
    assert offsets.tolist() == [[0, 1], [1, 2], [2, 3]]


def test_long_texts_do_not_pile_up_in_the_cache(tiny_backbone, monkeypatch):
    monkeypatch.setattr(vocabulary_module, "_CACHED_BYTES", 500_000)
    vocabulary = Vocabulary(load_bert(str(tiny_backbone), 1)[1])
    tracemalloc.start()
    for number in range(40):
        vocabulary.split(f"{number}{'茶' * 2000}")
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 600_000
