import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from booth.demo.knowledge import base, indexer
from booth.demo.knowledge.base import SAMPLES
from desk.harness import Visitor, said


def pdf(text=None, password=None):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    if text:
        font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
        entry = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): entry})
        content = StreamObject()
        content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module", autouse=True)
def samples(url):
    with Visitor(url) as owner:
        assert owner.get("kb/documents").json() == []
        owner.upload_samples()
        return owner.get("kb/documents").json()


@pytest.fixture(autouse=True)
def only_the_samples_stay(visitor, samples):
    yield
    for document in visitor.get("kb/documents").json():
        if document not in samples:
            visitor.delete(f"kb/documents/{document['docId']}")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the return policy?", "30 days"),
        ("how many days do I have for returning things", "30 days"),
        ("How long do refunds take?", "5 working days"),
        ("Is shipping free?", "$49"),
        ("Can I pay in cash?", "credit card"),
        ('"warranty" OR (NEAR*', "12 months"),
        ("my keyboard is broken, can you repair it", "12 months"),
        ("are you open at the weekend", "Monday to Friday"),
        ("can I send the shoes back?", "30 days"),
        ("送货要钱吗", "49 元"),
        ("钱什么时候退给我", "5 个工作日"),
        ("退款", "5 个工作日"),
        ("退款要多久", "5 个工作日"),
        ("请问几天内可以退货？", "30 天"),
        ("我想开发票", "电子发票"),
        ("能给我开张票吗", "电子发票"),  # it shares characters, but no pair
        ("保修多久", "12 个月"),
        ("你们的工作时间", "周一至周五"),
        ("What is the capital of France?", None),
        ("Do you have a privacy policy?", None),
        ("what is it, and how do I?", None),
        ("今天天气怎么样", None),
        ("怎么找工作机会", None),
        ("电子游戏好玩吗", None),
        ("请问是什么", None),
    ],
)
def test_a_question_is_answered_with_a_citation_or_not_at_all(visitor, question, expected):
    result = visitor.query(question)
    assert result["degraded"] is True
    if expected:
        assert expected in result["answer"] and result["answer"].endswith("[1]")
        assert result["citations"][0]["no"] == 1
        assert expected in result["citations"][0]["excerpt"]
    else:
        assert result["answer"].startswith(("I don't know", "我不知道"))
        assert result["citations"] == []


def test_the_agent_searches_the_same_knowledge(visitor):
    assert "12 个月" in said(visitor.ask("保修多久", "service"))
    assert "5 working days" in said(visitor.run("I want a refund"))


def test_top_k_limits_the_citations_and_is_checked(visitor):
    assert [len(visitor.query("delivery", topK=k)["citations"]) for k in (1, 10)] == [1, 2]
    assert "topK" in visitor.query("days", topK=11)["message"]
    assert visitor.post("kb/query", content=b"{").json()["statusCode"] == 400


def test_a_pdf_is_stored_found_and_deleted(visitor, samples):
    stored = visitor.upload("Tea.PDF", pdf("Oolong is brewed at 90 degrees.")).json()
    assert stored["total"] == stored["chunks"] + sum(each["chunks"] for each in samples)
    assert visitor.query("How is oolong brewed?")["citations"][0]["title"] == "Tea.PDF"
    assert visitor.delete(f"kb/documents/{stored['docId']}").json() == {"deleted": stored["docId"]}
    assert visitor.delete(f"kb/documents/{stored['docId']}").status_code == 404
    assert visitor.query("oolong")["citations"] == []


def test_the_same_name_or_the_same_bytes_replace(visitor, samples):
    visitor.upload("茶.txt", "乌龙用九十度的水。".encode())
    for name in ["茶.TXT", "茶 (1).txt"]:
        visitor.upload(name, "这里只卖绿\n茶".encode())
    assert visitor.query("乌龙")["citations"] == []
    for word in ["绿茶", "茶"]:
        assert [each["title"] for each in visitor.query(word)["citations"]] == ["茶 (1).txt"]


@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n\n"])
def test_a_bom_and_other_line_ends_change_nothing(line_end):
    text = (SAMPLES / "faq.md").read_text("utf-8")
    saved = text.replace("\n", line_end).encode("utf-8-sig")
    assert list(indexer.passages(indexer.read_text(saved))) == list(indexer.passages(text))


def test_passages_are_bounded_and_lose_no_character():
    draw = random.Random(5)
    for _ in range(200):
        words = ["word ", "字", "。", ". ", "?\n", "\n", "\n# ", "x" * 900]
        text = "".join(draw.choices(words, [draw.random() for _ in words], k=300))
        passages = list(indexer.passages(text))
        assert max(map(len, passages)) <= 2 * indexer.PASSAGE
        assert "".join("".join(passages).split()) == "".join(text.split())


BAD_FILES = {
    "empty": ("faq.md", lambda: b"", "empty"),
    "blank": ("faq.md", lambda: b"\xef\xbb\xbf \r\n", "empty"),
    "empty pdf": ("a.pdf", lambda: b"", "empty"),
    "gbk": ("faq.md", lambda: "退款政策".encode("gbk"), "UTF-8"),
    "utf-16": ("faq.md", lambda: "refunds".encode("utf-16"), "UTF-8"),
    "utf-16 with no bom": ("faq.md", lambda: "refunds".encode("utf-16-le"), "NUL"),
    "scanned": ("a.pdf", pdf, "scanned"),
    "encrypted": ("a.pdf", lambda: pdf("Secret", password="x"), "encrypted"),
    "cut": ("a.pdf", lambda: pdf("Cut short")[:300], "broken"),
    "not a pdf": ("a.pdf", lambda: b"<html>", "broken"),
    "other kind": ("a.docx", lambda: b"PK", "not supported"),
    "a byte too large": ("faq.md", lambda: b"a" * (indexer.MAX_BYTES + 1), "50 MB"),
    "far too large": ("faq.md", lambda: b"a" * (indexer.MAX_BYTES + 2**20), "50 MB"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(visitor, samples, kind):
    name, content, cause = BAD_FILES[kind]
    response = visitor.upload(name, content())
    assert 400 <= response.status_code == response.json()["statusCode"] < 500
    assert cause in response.json()["message"]
    assert visitor.get("kb/documents").json() == samples


def test_a_refusal_is_in_the_pages_language(visitor):
    assert visitor.upload("a.md", b"", headers={"Accept-Language": "zh-CN"}).json()["message"] == (
        "文件是空的。"
    )
    assert "file" in visitor.post("kb/ingest", data={"other": "x"}).json()["message"]


def test_indexing_that_takes_too_long_is_ended_and_stores_nothing(visitor, samples, monkeypatch):
    monkeypatch.setattr(base, "INDEX_SECONDS", 0.3)
    assert (
        visitor.upload("faq.md", "很长的文档。".encode() * 2_000_000).json()["code"] == "too_heavy"
    )
    assert visitor.get("kb/documents").json() == samples
    assert "30 days" in visitor.query("return policy")["answer"]


def test_others_are_answered_while_a_file_is_indexed(visitor, stranger):
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(visitor.upload, "big.txt", "很长的文档。".encode() * 300_000)
        answers = []
        while not upload.done():
            answers.append(said(stranger.ask("What is the return policy?")))
    assert upload.result().json()["chunks"] > 2000
    assert len(answers) > 2 and all("30 days" in answer for answer in answers)


def test_beyond_loopback_the_knowledge_base_is_read_only(visitor, samples):
    proxied = {"Via": "1.1 proxy"}
    assert visitor.upload("a.txt", b"text", headers=proxied).status_code == 403
    assert visitor.delete(f"kb/documents/{samples[0]['docId']}", headers=proxied).status_code == 403
    assert visitor.get("kb/documents", headers=proxied).json() == samples
