"""The Chinese for Markdown."""

CHINESE = {
    "Caution": "小心",
    "Code": "代码",
    "Copy code": "复制代码",
    "Important": "重要",
    "Load image from {host}": "加载来自 {host} 的图片",
    "Note": "说明",
    "Table": "表格",
    "Task": "任务",
    "Tip": "提示",
    "Warning": "警告",
}
