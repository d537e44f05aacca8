"""The basic catalog's icons, as strokes on a grid of 24."""

_RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z"
_CALENDAR = "M4 6h16v14H4zM4 10h16M8 3.5v4M16 3.5v4"
_HEART = "M12 20C5 15 3 12 3 9a4.7 4.7 0 0 1 9-2 4.7 4.7 0 0 1 9 2c0 3-2 6-9 11z"
_STAR = "M12 3.5l2.6 5.5 6 .8-4.4 4.2 1.1 6-5.3-2.9L6.7 20l1.1-6-4.4-4.2 6-.8z"
_BELL = "M4.5 17h15L18 14.5V10a6 6 0 0 0-12 0v4.5zM10 20.5h4"
_EYE = "M2.5 12c4-8.5 15-8.5 19 0-4 8.5-15 8.5-19 0zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z"
_SPEAKER = "M3.5 9.5H7L12 5v14l-5-4.5H3.5z"
_HANDSET = "M4 4h4.5L10 8.5 8 10.5a12 12 0 0 0 5.5 5.5l2-2 4.5 1.5V20C11 20 4 13 4 4z"
_LOCK = "M5 11h14v9.5H5zM12 14.5v2.5M8 11V7.5a4 4 0 0 1 "
_SLASH = "M4 4l16 16"

ICONS = {
    "accountCircle": f"{_RING}M12 7a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM6 18.5c3-3.5 9-3.5 12 0",
    "add": "M12 5v14M5 12h14",
    "arrowBack": "M19 12H5M11 6l-6 6 6 6",
    "arrowForward": "M5 12h14M13 6l6 6-6 6",
    "attachFile": "M17 7v9a5 5 0 0 1-10 0V6.5a3.3 3.3 0 0 1 6.6 0V16a1.6 1.6 0 0 1-3.2 0V8",
    "calendarToday": _CALENDAR,
    "call": _HANDSET,
    "camera": "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
    "check": "M5 12.5l4.5 4.5L19 7.5",
    "close": "M6 6l12 12M18 6L6 18",
    "delete": "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
    "download": "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 20h14",
    "edit": "M4.5 19.5l1-4.5L16 4.5 19.5 8 9 18.5zM13.5 7l3.5 3.5",
    "error": f"{_RING}M12 7.5V13M12 16.4v.1",
    "event": f"{_CALENDAR}M14 14h2.5v2.5H14z",
    "fastForward": "M4 6.5v11l8-5.5zM13 6.5v11l8-5.5z",
    "favorite": _HEART,
    "favoriteOff": _HEART,
    "folder": "M3 5.5h6L11 8h10v11H3z",
    "help": f"{_RING}M9.5 9.5a2.5 2.5 0 1 1 4 2c-1 .7-1.5 1-1.5 2M12 16.7v.1",
    "home": "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z",
    "info": f"{_RING}M12 11v5.5M12 7.7v.1",
    "locationOn": "M12 21c-4-4-7-7-7-11a7 7 0 0 1 14 0c0 4-3 7-7 11zM11 9h2v2h-2z",
    "lock": f"{_LOCK}8 0V11",
    "lockOpen": f"{_LOCK}7.7-1.5",
    "mail": "M3 5.5h18v13H3zM3.5 6.5L12 13l8.5-6.5",
    "menu": "M4 7h16M4 12h16M4 17h16",
    "moreHoriz": "M5 11.5h1v1H5zM11.5 11.5h1v1h-1zM18 11.5h1v1h-1z",
    "moreVert": "M11.5 5h1v1h-1zM11.5 11.5h1v1h-1zM11.5 18h1v1h-1z",
    "notifications": _BELL,
    "notificationsOff": _BELL + _SLASH,
    "pause": "M7 5h3v14H7zM14 5h3v14h-3z",
    "payment": "M3 5.5h18v13H3zM3 10h18M6.5 15h4",
    "person": "M12 4a3.7 3.7 0 1 0 0 7.4A3.7 3.7 0 0 0 12 4zM4.5 20c0-7 15-7 15 0z",
    "phone": _HANDSET,
    "photo": "M4 5h16v14H4zM4 16l5-5 4 4 2.5-2.5L20 17M15 8.5v.5",
    "play": "M8 5v14l11-7z",
    "print": "M7 8V4h10v4M7 17H3.5V8h17v9H17M7 13.5h10V20H7z",
    "refresh": "M19.5 12A7.5 7.5 0 1 1 17 6.4L19.5 9M19.5 4.5V9H15",
    "rewind": "M20 6.5v11L12 12zM11 6.5v11L3 12z",
    "search": "M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM16 16l4 4",
    "send": "M4 4.5L21 12 4 19.5 6.5 12zM6.5 12H13",
    "settings": "M4 7h8M16 7h4M4 17h4M12 17h8M12 4.5h4v5h-4zM8 14.5h4v5H8z",
    "share": "M16 4h4v4h-4zM4 10h4v4H4zM16 16h4v4h-4zM8 11l8-4M8 13l8 4",
    "shoppingCart": "M3 4h2.5L8 15.5h10L20.5 7h-14M8.5 19h1v1h-1zM16.5 19h1v1h-1z",
    "skipNext": "M6 6v12l9-6zM18 6v12",
    "skipPrevious": "M18 6v12l-9-6zM6 6v12",
    "star": _STAR,
    "starHalf": f"{_STAR}M12 4v13M10.5 8v9.5M9 9.5V18M7.5 10v3M6 10.5v1",
    "starOff": _STAR,
    "stop": "M6.5 6.5h11v11h-11z",
    "upload": "M12 15V4M7.5 8.5L12 4l4.5 4.5M5 20h14",
    "visibility": _EYE,
    "visibilityOff": _EYE + _SLASH,
    "volumeDown": f"{_SPEAKER}M15.5 9a4 4 0 0 1 0 6",
    "volumeMute": _SPEAKER,
    "volumeOff": f"{_SPEAKER}M16 9.5l5 5M21 9.5l-5 5",
    "volumeUp": f"{_SPEAKER}M15.5 9a4 4 0 0 1 0 6M18 6a8 8 0 0 1 0 12",
    "warning": "M12 4l9.5 16h-19zM12 10v4M12 17v.1",
}
