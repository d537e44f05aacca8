"""The page's run-time settings: `settings.json`, beside `index.html`."""

from typing import Annotated, Required

from pydantic import ConfigDict, StringConstraints, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

type Dialect = str  # the name of one in `booth.wire.dialects`
# One wording for every language, or one for each: {"en": ..., "zh": ...}.
type Wording = str | dict[str, str]
type Color = Annotated[str, StringConstraints(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")]

NO_TYPOS = ConfigDict(extra="forbid")


@with_config(NO_TYPOS)
class Agent(TypedDict, total=False):
    url: Required[str]  # relative to the page
    id: str  # tells apart the agents that one URL has served; conversations are kept by it
    name: Wording
    dialect: Dialect
    model: str  # for a dialect whose requests name one
    switchable: bool  # a conversation may move between the agents that say so
    gateway: bool  # a repeated request joins the run, so the page may reconnect
    scripted: bool  # no real model answers, and the page says so
    desk: str  # the folder that holds the desk's endpoints, such as "api/"


@with_config(NO_TYPOS)
class DataCard(TypedDict, total=False):
    title: Wording
    rows: str  # the result's field that holds the list; by default, its only list
    columns: dict[str, Wording]  # field to header; when given, no other field is shown
    hide: list[str]  # fields meant for the model


@with_config(NO_TYPOS)
class Colors(TypedDict, total=False):
    accent: Color
    accentDark: Color


@with_config(NO_TYPOS)
class Account(TypedDict, total=False):
    name: str  # of the signed-in user; a guest has none
    signIn: str  # a URL; with none, a reload leads to the sign-in
    signOut: str  # takes a POST, and answers with the URL to go to


@with_config(NO_TYPOS)
class Example(TypedDict):
    """An app file that is loaded only once the agent sends an activity of this type."""

    url: str
    activityType: str


@with_config(NO_TYPOS)
class Settings(TypedDict, total=False):
    title: Wording
    logo: str
    colors: Colors
    stylesheet: str  # a file, added after Booth's own styles; once served, its URL
    translations: str  # a folder of gettext catalogues, such as fr.po
    languages: list[str]  # once served, those that the owner has catalogues for
    developer: bool  # false hides the inspector, raw errors and the agent's address
    welcome: Wording  # stands under the greeting of an empty conversation
    prompts: list[Wording]
    agents: list[Agent]
    trustedOrigins: list[str]  # `?agent=` may name these without asking the person
    imageHosts: list[str]
    dataCards: dict[str, DataCard]  # by tool name
    app: str  # the URL of the user's Python file
    example: Example  # the demo sets it; it counts only where there is no `app`
    appName: str  # what tracebacks call that file
    packages: str  # the URL of a zip of the extra packages that it imports
    history: str  # the folder of the server's history endpoints, if it keeps conversations
    account: Account  # the server sets it, where people can sign in
    embedOrigins: list[str]  # the sites that may show the page as a widget
    owner: str  # an opaque name for the signed-in user, which the server sets
    a2ui: bool  # the model may write A2UI surfaces of its own
    debug: bool


class SettingsError(ValueError):
    pass


_SETTINGS = TypeAdapter(Settings)


def parse_settings(text: str) -> Settings:
    try:
        return _SETTINGS.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise SettingsError(f"{where}: {first['msg']}" if where else first["msg"]) from None
