"""The page's wording in Chinese, by its English."""

from booth.view.chinese import account, desk, inspector, markdown, network, runs, shell, storage

TRANSLATIONS: dict[str, str] = {
    english: chinese
    for area in (account, inspector, desk, markdown, network, runs, shell, storage)
    for english, chinese in area.CHINESE.items()
}
