"""The Chinese for saving, opening and importing conversations."""

CHINESE = {
    "Another tab changed this conversation too, so this version was kept as a copy.": "另一个标签页也修改了这个对话，当前版本已另存为副本。",
    "The answer is incomplete: it was exported while the agent was still working.": "回答不完整：导出时智能体仍在运行。",
    "This conversation was saved by an earlier Booth, which did not record its agent.": "这个对话由旧版 Booth 保存，没有记录它属于哪个智能体。",
    "Your answer goes to this page's agent. Check that it is the one that asked.": "你的答复会发给本页面的智能体。请确认提问的正是它。",
    "it is with another agent": "它属于另一个智能体",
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
