"""The tables of desk.db. Each step takes the file from one format to the next."""

import re
from sqlite3 import Connection

from booth.demo.desk import history, sessions, tickets
from booth.demo.desk.sessions import Session

_FORMAT_1 = """
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    visitor TEXT NOT NULL,
    line TEXT NOT NULL,
    session TEXT NOT NULL,
    parent INTEGER REFERENCES turns,
    depth INTEGER NOT NULL,
    title TEXT NOT NULL,
    created TEXT NOT NULL,
    summary TEXT,
    question TEXT NOT NULL
);
CREATE INDEX turns_by_session ON turns (visitor, line, session);
CREATE INDEX turns_by_parent ON turns (parent);
CREATE TABLE replies (
    position INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    id TEXT NOT NULL,
    message TEXT NOT NULL,
    UNIQUE (turn, id)
);
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    call TEXT NOT NULL,
    expires TEXT NOT NULL,
    approved INTEGER,
    spent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX approvals_by_turn ON approvals (turn);
CREATE TABLE tickets (
    id INTEGER PRIMARY KEY,
    visitor TEXT NOT NULL,
    origin TEXT,
    subject TEXT NOT NULL,
    details TEXT NOT NULL,
    created TEXT NOT NULL,
    UNIQUE (visitor, origin)
);
CREATE TABLE orders (
    id TEXT PRIMARY KEY,
    item_en TEXT NOT NULL,
    item_zh TEXT NOT NULL,
    status TEXT NOT NULL,
    total REAL NOT NULL,
    warehouse TEXT NOT NULL
);
INSERT INTO orders VALUES
    ('A-1020', 'Desk lamp', '台灯', 'delivered', 39.0, 'W2'),
    ('A-1021', 'Electric kettle', '电水壶', 'delivered', 29.5, 'W1'),
    ('A-1022', 'Notebook set', '笔记本套装', 'refunded', 12.0, 'W1'),
    ('A-1023', 'Backpack', '双肩包', 'delivered', 54.0, 'W3'),
    ('A-1024', 'Mechanical keyboard', '机械键盘', 'transit', 89.0, 'W2'),
    ('A-1025', 'Wireless mouse', '无线鼠标', 'delivering', 24.9, 'W2'),
    ('A-1026', 'Monitor stand', '显示器支架', 'transit', 45.0, 'W3'),
    ('A-1027', 'Headphones', '头戴式耳机', 'delivering', 129.0, 'W1'),
    ('A-1028', 'Travel mug', '随行杯', 'transit', 18.0, 'W1'),
    ('A-1029', 'Umbrella', '雨伞', 'packing', 16.5, 'W3'),
    ('A-1030', 'Yoga mat', '瑜伽垫', 'packing', 27.0, 'W3'),
    ('A-1031', 'Power bank', '充电宝', 'packing', 35.0, 'W2'),
    ('A-1032', 'Teapot', '茶壶', 'packing', 42.0, 'W1'),
    ('A-1033', 'Bookshelf', '书架', 'packing', 110.0, 'W3');
"""

# Format 1 opened a handoff for each message. Now a conversation has one: the first of those.
_FORMAT_2 = """
ALTER TABLE turns ADD COLUMN finished INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET finished = 1;
UPDATE tickets SET origin = 'handoff ' || json_extract(origin, '$[0]') WHERE id IN (
    SELECT min(id) FROM tickets WHERE origin IS NOT NULL
    GROUP BY visitor, json_extract(origin, '$[0]')
);
"""


def _to_format_2(db: Connection) -> None:
    """Also gives an approved ticket its origin. Of several for one request, the first gets it."""
    db.executescript(_FORMAT_2)
    with_tickets = """
    SELECT DISTINCT visitor, line, session FROM turns JOIN replies ON turns.id = turn
    WHERE instr(message, 'open_ticket')"""
    for session in map(Session._make, db.execute(with_tickets).fetchall()):
        for turn in sessions.load(db, session).values():
            names = history.tool_names(turn)
            for call, result in history.results_of(turn.replies).items():
                number = re.match(r'{"ticketId": ?"T-(\d+)"', str(result["content"]))
                if number and names.get(call) == "open_ticket":
                    db.execute(
                        "UPDATE OR IGNORE tickets SET origin = ? WHERE id = ? AND visitor = ?",
                        (tickets.origin_of(session, turn, call), number[1], session.visitor),
                    )


MIGRATIONS = (_FORMAT_1, _to_format_2)
