"""The inspector's wording in Chinese."""

CHINESE = {
    "This run began before the page was loaded, so its first events are not listed.": "这次运行在页面加载之前就已开始，因此没有列出最初的事件。",
    "The run was not saved: it began before the page was loaded, and the server did not send it.": "未能保存这次运行：它在页面加载之前就已开始，而服务器没有提供它的记录。",
    "Inspector": "检查器",
    "Run": "运行",
    "Save as .sse": "保存为 .sse",
    "Open a capture": "打开抓包文件",
    "Send a message to see its stream here, or drop an .sse capture on the page.": (
        "发送一条消息，即可在这里查看它的事件流；也可以把 .sse 抓包文件拖到页面上。"
    ),
    "“{advised}” is not an event stream: it has no “data:” line.": (
        "“{advised}”不是事件流：里面没有“data:”行。"
    ),
    "“{advised}” is larger than {said} MB, so it was not played.": (
        "“{advised}”超过 {said} MB，未能回放。"
    ),
    "“{advised}” could not be read: {said}": "无法读取“{advised}”：{said}",
    "Choose a text/event-stream response, saved as UTF-8.": (
        "请选择以 UTF-8 保存的 text/event-stream 响应。"
    ),
    "booth replay reads a capture of any size.": "booth replay 可以读取任意大小的抓包文件。",
    "Only the first {n} MB of this run were kept.": "这次运行只保留了前 {n} MB。",
    # Time travel
    "Time travel": "时间回溯",
    "Play": "播放",
    "Pause": "暂停",
    "Previous event": "上一个事件",
    "Next event": "下一个事件",
    "Event {n}": "事件 {n}",
    "Event {n} of {total}": "第 {n} 个事件，共 {total} 个",
    "Back to live": "回到当前",
    "This is a replay: nothing runs, and nothing is sent or saved.": (
        "这是回放：不会执行、发送或保存任何内容。"
    ),
    "Show the page at this event": "查看此刻的页面",
    "There is nothing to show yet at this event.": "到这个事件为止，还没有可显示的内容。",
    # Events
    "Events": "事件",
    "Event": "事件",
    "Network chunk": "网络分块",
    "Frame": "帧",
    "Decoded": "解码结果",
    "Type": "类型",
    "All types": "全部类型",
    "Marked": "有标记的",
    "Search events": "搜索事件",
    "{n} found": "找到 {n} 个",
    "No event matches.": "没有符合条件的事件。",
    "Reading…": "正在读取…",
    "No stream has come for this request. If it failed, the chat says why.": (
        "这个请求还没有收到事件流。如果请求失败，对话里会说明原因。"
    ),
    "No whole frame has come. This is the text so far.": "还没有完整的帧。以下是已收到的文本。",
    "Nothing was decoded from this frame.": "这一帧没有解码出事件。",
    "Event {n} broke the protocol.": "事件 {n} 违反了协议。",
    "Show it": "查看",
    "violation": "违反协议",
    "unknown event": "未知事件",
    "unknown field": "未知字段",
    "Unknown field": "未知字段",
    "warning": "警告",
    "repeat": "重复",
    "ignored": "已忽略",
    "{n} characters": "{n} 个字符",
    "… and {n} more characters": "……还有 {n} 个字符",
    "First page": "第一页",
    "Previous page": "上一页",
    "Next page": "下一页",
    "Last page": "最后一页",
    "{first}–{last} of {count}": "{first}–{last}，共 {count} 个",
    # Timeline
    "Timeline": "时间线",
    "First event": "首个事件",
    "First token": "首个 token",
    "Longest gap": "最长间隔",
    "Last event": "最后事件",
    "Answer": "回答",
    "Reasoning": "推理",
    "Tool": "工具",
    "Step": "步骤",
    "Subagent": "子智能体",
    "Gap": "间隔",
    "no result": "无结果",
    "ran {time}": "执行 {time}",
    "No event has come yet.": "还没有收到事件。",
    "This capture has no timestamps, so there is no timeline.": "抓包文件不含时间戳，没有时间线。",
    "Counted from the request, as this page received each event.": (
        "从发出请求算起，以本页收到各事件的时刻为准。"
    ),
    "Counted from the first event, by the server's timestamps.": (
        "从首个事件算起，以服务器的时间戳为准。"
    ),
    # State
    "State": "状态",
    "the whole state": "整个状态",
    "The state did not change.": "状态没有变化。",
    "… and more": "……还有更多",
    "This run has not touched the shared state.": "这次运行没有改动共享状态。",
    # Request
    "Request": "请求",
    "Headers": "请求头",
    "Body": "请求体",
    "Copy as curl": "复制为 curl",
    "Secrets are masked, here and in the copy.": "这里和复制的命令中，密钥都已隐去。",
    "Reconnections: {n}": "重连次数：{n}",
    "A capture holds only the response.": "抓包文件只包含响应。",
}
