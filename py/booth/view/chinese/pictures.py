"""The Chinese for diagrams, sources and the canvas."""

CHINESE = {
    "A part of this page could not be loaded: {said}": "页面的一部分未能加载：{said}",
    "Canvas": "画布",
    "Changes": "改动",
    "Chart": "图表",
    "Copy the document": "复制文档",
    "Copy the source": "复制源码",
    "Diagram": "示意图",
    "Document": "文档",
    "Download as SVG": "下载为 SVG",
    "Download the document": "下载文档",
    "Drawing…": "正在绘制…",
    "Edited by you": "由你编辑",
    "Follow-up prompts": "后续提问",
    "Not drawn yet: its source is unfinished.": "尚未绘制：源码还不完整。",
    "Not drawn: a chart may not load data or images from an address.": (
        "未绘制：图表不能从网址加载数据或图片。"
    ),
    "Not drawn: it is too large.": "未绘制：图太大了。",
    "Not drawn: it took over {n} seconds.": "未绘制：用时超过 {n} 秒。",
    "Not drawn: its source has an error.": "未绘制：源码有错误。",
    "Not drawn: the library that draws it could not be downloaded.": "未绘制：绘图库下载失败。",
    "Proposed by the agent": "智能体的提议",
    "Read": "阅读",
    "Restore": "恢复此版本",
    "Source": "源码",
    "Source {n}: {title}": "来源 {n}：{title}",
    "The agent is writing…": "智能体正在撰写…",
    "The document is empty.": "文档是空的。",
    "View": "视图",
    "Written by the agent": "由智能体撰写",
    "You and the agent changed the same words. Both versions are kept, yours first.": (
        "你和智能体改了同一处。两个版本都已保留，你的在前。"
    ),
    "Your edits will be merged in when the agent has finished.": "智能体完成后，你的修改会合并进去。",
}
