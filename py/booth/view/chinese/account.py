"""The Chinese for signing in and out."""

CHINESE = {
    "Sign in": "登录",
    "Sign out": "退出登录",
    "Signed in as {name}": "已登录：{name}",
    "Your session has ended.": "你的登录已失效。",
    "Your draft is kept, and an answer that has begun goes on.": "草稿会保留，已开始的回答也会继续。",
    "Signing out deletes the conversations that only this browser holds.": "退出登录会删除仅保存在此浏览器中的对话。",
    "To keep one, export it from its menu first.": "如需保留，请先从对话的菜单中导出。",
    "Delete and sign out": "删除并退出",
    "You are still signed in: the server could not be reached.": "无法连接服务器，你仍处于登录状态。",
    "Check your connection, then try again.": "请检查网络连接后重试。",
    "Your conversations could not be removed from this browser ({said}).": "无法从此浏览器中删除你的对话（{said}）。",
    "Clear this site's data in the browser's settings.": "请在浏览器设置中清除本网站的数据。",
}
