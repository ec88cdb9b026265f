import gzip
import io
import os
import tarfile
import zipfile

import pytest

from fewtab.corpus.crawl.archive import warc_record
from fewtab.corpus.documents import MAX_BYTES, find_page_sources, read_documents
from fewtab.corpus.infobox import entity_records
from fewtab.errors import FewtabError

PAGE = "<html><meta charset=utf-8><title>西湖龙井</title>".encode()


def tar_of(files, compression=""):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def zip_of(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def folder_of(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def test_files_are_known_by_content_at_any_depth(tmp_path):
    inner = zip_of({"b/page": PAGE, "__MACOSX/._page": b"junk", "t.csv.gz": gzip.compress(b"a,b\n1,2")})
    files = {
        "archive": tar_of({"./httpexample.com1": PAGE, "inner.zip": inner}, "xz"),
        "crawl": warc_record("http://example.com/", [("Content-Type", "text/html")], PAGE),
        "httpexample.comlist.json": PAGE,
        "logo.png": b"\x89PNG",
        "records.jsonl": b'{"a": 1}\n\n{"a": 2}\n',
        "utf16": PAGE.decode().encode("utf-16"),
        "z.bz2": tar_of({"p": PAGE}, "bz2"),
        ".hidden": PAGE,
        os.fsdecode("茶".encode("gbk")): PAGE,
    }
    documents = list(read_documents(folder_of(tmp_path / "in", files)))
    assert [(document.kind, document.source) for document in documents] == [
        ("page", "file:in/archive/httpexample.com1"),
        ("page", "file:in/archive/inner.zip/b/page"),
        ("spreadsheet", "file:in/archive/inner.zip/t.csv.gz"),
        ("page", "http://example.com/"),
        ("page", "file:in/httpexample.comlist.json"),
        ("dropped", "file:in/logo.png"),
        ("records", "file:in/records.jsonl:1"),
        ("records", "file:in/records.jsonl:3"),
        ("page", "file:in/utf16"),
        ("page", "file:in/z.bz2/p"),
        ("page", "file:in/\\udcb2\\udce8"),
    ]
    assert [documents[at].content for at in (0, 1, 2, 3)] == [PAGE, PAGE, b"a,b\n1,2", PAGE]


def test_damage_is_counted_inside_a_folder_and_refused_in_a_named_file(tmp_path):
    noise = os.urandom(50_000)
    files = {
        "cut.tar.gz": tar_of({"a": PAGE + noise}, "gz")[:30_000],
        "cut.warc.gz": warc_record("http://example.com/", [], PAGE + noise)[:30_000],
        "good": PAGE,
        "huge.gz": gzip.compress(PAGE + b" " * MAX_BYTES["page"], 1),
    }
    notes = [document.note for document in read_documents(folder_of(tmp_path, files))]
    assert notes == ["damaged file"] * 3 + ["", "file too large"]  # the page in the archive counts, and the archive
    with pytest.raises(FewtabError, match=r"cut\.tar\.gz: cannot be read"):
        list(read_documents(tmp_path / "cut.tar.gz"))
    (tmp_path / "sound.tar").write_bytes(tar_of({"bad.gz": files["cut.tar.gz"][:50], "good": PAGE}))
    assert [document.kind for document in read_documents(tmp_path / "sound.tar")] == ["dropped", "page"]
    with pytest.raises(FewtabError, match="absent: no such file"):
        list(read_documents(tmp_path / "absent"))


@pytest.mark.parametrize(
    "records",
    [
        {"name": "龙井", "text": "一种绿茶。", "产地": ["杭州", "钱塘"], "等级": 1, "别名": None},
        [{"title": "龙井", "summary": "一种绿茶。", "attributes": {"产地": "杭州、钱塘", "等级": "1"}}],
        {"items": [{"名称": "龙井", "简介": "一种绿茶。", "产地": "杭州、钱塘", "等级": 1}]},
        [["龙井", {"text": "一种绿茶。", "产地": "杭州、钱塘", "等级": 1}]],
        {
            "龙井": [
                ["龙井", *fact] for fact in (("产地", "杭州"), ("产地", "钱塘"), ("等级", 1), ("简介", "一种绿茶。"))
            ]
        },
    ],
)
def test_entity_records_in_their_usual_forms(records):
    (infobox,) = entity_records(records, "file:teas.json")
    assert infobox[:3] == ("龙井", {"产地": "杭州、钱塘", "等级": "1"}, "一种绿茶。")


def test_discovery_finds_chinese_pages_whatever_their_folders_are_called(tmp_path):
    files = {
        "a/x.bin": tar_of({"1": PAGE, "2": PAGE}, "xz"),
        "a/SOURCE.md": "说明 `<table>`".encode(),
        "b/english.tar": tar_of({"1": b"<html><title>Tea</title>"}),
        "b/labels.zip": zip_of({"train.json": '{"名": "茶"}'}),
        "c/loose/1": PAGE,
        "c/loose/2": PAGE,
    }
    assert find_page_sources(folder_of(tmp_path, files)) == [tmp_path / "a/x.bin", tmp_path / "c/loose"]
