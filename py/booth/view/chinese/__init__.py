"""Chinese."""

from booth.view.chinese import (
    account,
    desk,
    inspector,
    markdown,
    network,
    pictures,
    runs,
    shell,
    storage,
)

TRANSLATIONS: dict[str, str] = {
    english: chinese
    for area in (account, desk, inspector, markdown, network, pictures, runs, shell, storage)
    for english, chinese in area.CHINESE.items()
}
