"""The page's wording in Chinese, by its English."""

from booth.view.chinese import desk, inspector, markdown, network, runs, shell, storage

TRANSLATIONS: dict[str, str] = {
    english: chinese
    for area in (inspector, desk, markdown, network, runs, shell, storage)
    for english, chinese in area.CHINESE.items()
}
