"""Why the desk refuses a request, in both languages."""

from booth.demo.language import Language, say

# code: HTTP status, then the message and the hint in English and in Chinese
_REFUSALS = {
    "bad_request": (
        400,
        ("The request is not valid: {}", ""),
        ("请求无效：{}", ""),
    ),
    "long_message": (
        400,
        ("The message is over {:,} characters.", "Send it in parts."),
        ("消息超过 {} 个字符。", "请分几次发送。"),
    ),
    "no_approval": (
        404,
        ("This approval has expired, or was already answered.", "Ask again."),
        ("该审批已过期或已处理。", "请重新提出请求。"),
    ),
    "busy": (
        429,
        ("Too many of your answers are in progress.", "Wait for one to end."),
        ("同时进行的回答太多。", "请等其中一个结束。"),
    ),
    "locked": (
        503,
        ("The desk's database is locked by another program.", "Try again in a moment."),
        ("服务台的数据库正被其他程序占用。", "请稍后再试。"),
    ),
    "no_document": (404, ("There is no such document.", ""), ("没有这个文档。", "")),
    "read_only": (
        403,
        ("Changing the knowledge base needs the server's token.", "Ask its owner for it."),
        ("修改知识库需要服务器的令牌。", "请向管理员索取。"),
    ),
    "file_kind": (
        415,
        ("This kind of file is not supported.", "Upload a .txt, .md or .pdf file."),
        ("不支持这种文件。", "请上传 .txt、.md 或 .pdf 文件。"),
    ),
    "oversized": (
        413,
        ("The file is larger than 50 MB.", "Split it into smaller files."),
        ("文件超过 50 MB。", "请拆分成较小的文件。"),
    ),
    "empty": (422, ("The file is empty.", ""), ("文件是空的。", "")),
    "not_utf8": (
        422,
        ("The file is not UTF-8 text.", "Save it again with the UTF-8 encoding."),
        ("文件不是 UTF-8 文本。", "请用 UTF-8 编码重新保存。"),
    ),
    "nul": (
        422,
        ("The file holds NUL bytes: it is binary, or UTF-16.", "Save it as plain UTF-8 text."),
        ("文件含有 NUL 字节，可能是二进制或 UTF-16 文件。", "请另存为 UTF-8 纯文本。"),
    ),
    "scanned": (
        422,
        ("The PDF has no text: it is probably scanned.", "Run text recognition (OCR) on it."),
        ("PDF 里没有文字，可能是扫描件。", "请先做文字识别（OCR）。"),
    ),
    "encrypted": (
        422,
        ("The PDF is encrypted.", "Save a copy without a password."),
        ("PDF 已加密。", "请另存一份不带密码的副本。"),
    ),
    "broken": (
        422,
        ("The PDF is broken, or is not a PDF.", "Export it again."),
        ("PDF 已损坏，或者不是 PDF。", "请重新导出。"),
    ),
    "too_heavy": (
        422,
        ("Indexing the file takes too much time or memory.", "Split it into smaller files."),
        ("索引该文件耗时或占用内存过多。", "请拆分成较小的文件。"),
    ),
    "not_stored": (
        503,
        ("The knowledge base could not be written.", "The server's log has the cause."),
        ("无法写入知识库。", "原因见服务器日志。"),
    ),
}


class Refusal(Exception):
    def __init__(self, code: str, detail: object = None) -> None:
        self.code, self._detail = code, detail
        self.status = _REFUSALS[code][0]

    def words(self, language: Language) -> tuple[str, str]:
        _, english, chinese = _REFUSALS[self.code]
        message, hint = chinese if language == "zh" else english
        return message.format(self._detail), hint

    def text(self, language: Language) -> str:
        return say(language, " ", "").join(self.words(language))
