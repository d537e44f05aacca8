"""The Chinese for requests and dialects."""

CHINESE = {
    "The server's answer was not understood: {said}": "无法理解服务器的回应：{said}",
    "The server asks for a key, or did not accept the one that was given.": "服务器需要密钥，或未接受所提供的密钥。",
    "Enter your key below. It stays in this tab, and goes only to that server.": "请在下方输入密钥。它只保存在此标签页中，且只发送给该服务器。",
    "The server at {server} could not be reached, or does not allow this page (CORS).": "无法连接 {server} 上的服务器，或它不允许本页面访问（CORS）。",
    "The server sent nothing for {n} minutes, so the page stopped waiting.": "服务器已有 {n} 分钟没有发送任何内容，页面已停止等待。",
    "What had arrived is kept. Check the server, then retry.": "已收到的内容会保留。请检查服务器后重试。",
    "Check the model's name, and that the server's address ends in /v1.": "请检查模型名称，并确认服务器地址以 /v1 结尾。",
    "Check that it is running, and start it with OLLAMA_ORIGINS={origin} (Ollama),"
    " --allowed-origins '[\"{origin}\"]' (vLLM), --cors-origins {origin} (llama.cpp)"
    " or --cors (LM Studio).": "请确认它正在运行，并在启动时加上 OLLAMA_ORIGINS={origin} （Ollama）、"
    "--allowed-origins '[\"{origin}\"]' （vLLM）、--cors-origins {origin} （llama.cpp）"
    "或 --cors （LM Studio）。",
}
