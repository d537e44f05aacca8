"""The Chinese for Markdown."""

CHINESE = {
    "Code": "代码",
    "Copy code": "复制代码",
    "Load image from {host}": "加载来自 {host} 的图片",
    "Table": "表格",
    "Task": "任务",
}
