"""Three calls at once: one gives JSON, one fails, and one gives files."""

import struct
import zlib
from base64 import b64encode

from booth.demo.scenes.turn import (
    Pause,
    Scene,
    Script,
    Turn,
    as_json,
    new_call,
    result,
)
from booth.wire.messages import MediaPart, media_kind

RAINFALL = {"Mon": 4, "Tue": 9, "Wed": 14, "Thu": 6, "Fri": 2, "Sat": 11, "Sun": 7}


def play(turn: Turn) -> Script:
    city = turn.pick("Hangzhou", "杭州")
    weather = new_call("get_weather", city=city, units="metric")
    chart = new_call("chart_rainfall", city=city, days=7, formats=["png", "csv"])
    trains = new_call("find_trains", origin=turn.pick("Shanghai", "上海"), destination=city)
    yield from turn.call(weather, chart, trains)
    yield Pause(0.4)
    sky = turn.pick("light rain", "小雨")
    yield result(weather.id, as_json({"city": city, "celsius": 18, "sky": sky}))
    yield Pause(0.4)
    problem = turn.pick("The timetable service did not answer.", "时刻表服务没有响应。")
    yield (failure := result(trains.id, problem))
    # A result has no error flag in AG-UI; this is how Pydantic AI marks a failed one.
    yield {
        "type": "REASONING_ENCRYPTED_VALUE",
        "subtype": "message",
        "entityId": failure["messageId"],
        "encryptedValue": as_json({"pydantic_ai": {"outcome": "failed"}}),
    }
    yield Pause(0.4)
    table = "day,millimetres\n" + "".join(f"{day},{rain}\n" for day, rain in RAINFALL.items())
    yield result(
        chart.id,
        [
            {"type": "text", "text": turn.pick("Rainfall by day, in mm.", "每日降雨量（毫米）。")},
            _file("rainfall.png", "image/png", _bar_chart(list(RAINFALL.values()))),
            _file("rainfall.csv", "text/csv", table.encode()),
        ],
    )
    yield from turn.say(
        "I made three calls at once, on made-up data. Hangzhou has **light rain at 18 °C**, and"
        " Wednesday is the wettest day on the chart. The train search **failed**, so I have no"
        " times for you. Open a card to see exactly what went in and came out.",
        "我同时调用了三个工具，数据都是虚构的。杭州现在**小雨，18 °C**，图中周三雨量最大。"
        "车次查询**失败**了，所以没有时刻可以告诉你。展开卡片，可以看到完整的参数和结果。",
    )


def _file(name: str, mime_type: str, content: bytes) -> MediaPart:
    return {
        "type": media_kind(mime_type),
        "source": {"type": "data", "value": b64encode(content).decode(), "mimeType": mime_type},
        "metadata": {"filename": name},
    }


def _bar_chart(values: list[int]) -> bytes:
    """A PNG with a palette of two colours."""
    gap, bar, height, scale = 16, 36, 180, 11
    rows = [
        b"\0"  # the row's filter: none
        + b"".join(bytes(gap) + bytes([0 < level - gap <= v * scale]) * bar for v in values)
        + bytes(gap)
        for level in range(height, 0, -1)
    ]
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", len(rows[0]) - 1, height, 8, 3, 0, 0, 0),
        b"PLTE" + bytes.fromhex("f1f5f9 3b82c4"),
        b"IDAT" + zlib.compress(b"".join(rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


SCENE = Scene(play, ("Call a few tools", "调用几个工具"))
