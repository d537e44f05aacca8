"""The Chinese for requests and dialects."""

CHINESE = {
    "The server's answer was not understood: {said}": "无法理解服务器的回应：{said}",
}
