"""The Chinese for saving, opening and importing conversations."""

CHINESE = {
    "Another tab changed this conversation too, so this version was kept as a copy.": "另一个标签页也修改了这个对话，当前版本已另存为副本。",
    "Stopped.": "已停止。",
    "The agent may still be working.": "智能体可能仍在运行。",
    "The server could not be told to stop.": "未能通知服务器停止。",
    "This conversation is not being saved: the browser's storage is blocked or broken ({said}).": "这个对话没有被保存：浏览器存储被禁用或已损坏（{said}）。",
    "This conversation is not being saved: the browser's storage is full.": "这个对话没有被保存：浏览器存储空间已满。",
    "You can go on. Delete old conversations to make room, or export this one.": "你可以继续对话。请删除旧对话以腾出空间，或导出这个对话。",
    "You can go on. Export it if you want to keep it.": "你可以继续对话。如需保留，请将它导出。",
    "it is damaged": "它已损坏",
    "it is not a Booth conversation": "它不是 Booth 的对话",
    "it is not in this browser": "这个浏览器里没有它",
    "it was deleted": "它已被删除",
}
