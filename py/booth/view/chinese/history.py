"""The Chinese for history on the server, sharing and feedback."""

CHINESE = {
    "Anyone who can sign in here and has a link can read this conversation, as it was when the link was made.": "能登录本站且持有链接的人都可以阅读这个对话，内容以创建链接时为准。",
    "Another device changed this conversation first, so your last action was not applied.": "另一台设备先修改了这个对话，你的上一步操作没有生效。",
    "Another device changed this conversation too, so this version was kept as a copy.": "另一台设备也修改了这个对话，当前版本已另存为副本。",
    "Bad answer": "回答不好",
    "Copy link": "复制链接",
    "Go to my conversations": "前往我的对话",
    "Good answer": "回答很好",
    "It is kept in this browser, and will be sent as soon as it can be.": "内容已保留在这个浏览器里，条件允许时会自动发送。",
    "Link": "链接",
    "New link": "新建链接",
    "No thanks": "不用了",
    "Not saved on the server yet. {said}": "尚未保存到服务器。{said}",
    "Revoke": "撤销",
    "Send comment": "发送意见",
    "Share": "分享",
    "Thank you. Would you like to add a comment?": "谢谢。要补充一些意见吗？",
    "The site's owner can read your question and this answer.": "网站所有者可以看到你的提问和这条回答。",
    "This is a shared copy. You can read it, and nothing in it runs.": "这是分享的副本，仅供阅读，其中的内容不会运行。",
    "This link was revoked, or never existed.": "这个链接已被撤销，或者不存在。",
    "This was not saved on the server. {said}": "没有保存到服务器。{said}",
}
