"""Chinese."""

from booth.view.chinese import (
    a2ui,
    account,
    apps,
    desk,
    history,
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
    for area in (
        a2ui,
        account,
        apps,
        desk,
        history,
        inspector,
        markdown,
        network,
        pictures,
        runs,
        shell,
        storage,
    )
    for english, chinese in area.CHINESE.items()
}
