PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    call TEXT NOT NULL,
    expires TEXT NOT NULL,
    approved INTEGER,
    spent INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "approvals" VALUES('desk-9524494965914e22a896380e3afc0448',2,'call_0eb7f0e99af14d36bec1f57d2ee135d6','2027-01-02T16:25:11.947Z',1,1);
CREATE TABLE orders (
    id TEXT PRIMARY KEY,
    item_en TEXT NOT NULL,
    item_zh TEXT NOT NULL,
    status TEXT NOT NULL,
    total REAL NOT NULL,
    warehouse TEXT NOT NULL
);
INSERT INTO "orders" VALUES('A-1020','Desk lamp','台灯','delivered',39.0,'W2');
INSERT INTO "orders" VALUES('A-1021','Electric kettle','电水壶','delivered',29.5,'W1');
INSERT INTO "orders" VALUES('A-1022','Notebook set','笔记本套装','refunded',12.0,'W1');
INSERT INTO "orders" VALUES('A-1023','Backpack','双肩包','delivered',54.0,'W3');
INSERT INTO "orders" VALUES('A-1024','Mechanical keyboard','机械键盘','transit',89.0,'W2');
INSERT INTO "orders" VALUES('A-1025','Wireless mouse','无线鼠标','delivering',24.9,'W2');
INSERT INTO "orders" VALUES('A-1026','Monitor stand','显示器支架','transit',45.0,'W3');
INSERT INTO "orders" VALUES('A-1027','Headphones','头戴式耳机','delivering',129.0,'W1');
INSERT INTO "orders" VALUES('A-1028','Travel mug','随行杯','transit',18.0,'W1');
INSERT INTO "orders" VALUES('A-1029','Umbrella','雨伞','packing',16.5,'W3');
INSERT INTO "orders" VALUES('A-1030','Yoga mat','瑜伽垫','packing',27.0,'W3');
INSERT INTO "orders" VALUES('A-1031','Power bank','充电宝','packing',35.0,'W2');
INSERT INTO "orders" VALUES('A-1032','Teapot','茶壶','packing',42.0,'W1');
INSERT INTO "orders" VALUES('A-1033','Bookshelf','书架','packing',110.0,'W3');
CREATE TABLE replies (
    position INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    id TEXT NOT NULL,
    message TEXT NOT NULL,
    UNIQUE (turn, id)
);
INSERT INTO "replies" VALUES(1,1,'f0c5abe6-e5cb-454d-9239-531e0710fa3e','{"id": "f0c5abe6-e5cb-454d-9239-531e0710fa3e", "role": "reasoning", "content": "\u9700\u8981\u5148\u67e5\u8ba2\u5355 A-1024\u3002"}');
INSERT INTO "replies" VALUES(2,1,'fa5185a9-02be-424e-968e-8e69d0508628','{"id": "fa5185a9-02be-424e-968e-8e69d0508628", "role": "assistant", "content": "", "toolCalls": [{"id": "call_19dd1a11b1db4241b928ea1cb5a8754c", "type": "function", "function": {"name": "lookup_order", "arguments": "{\"order_id\": \"A-1024\"}"}}]}');
INSERT INTO "replies" VALUES(3,1,'0470159c-a2c9-4523-b9b3-d0af3b7ca908','{"id": "0470159c-a2c9-4523-b9b3-d0af3b7ca908", "role": "tool", "content": "{\"orderId\":\"A-1024\",\"item\":\"\u673a\u68b0\u952e\u76d8\",\"status\":\"\u8fd0\u8f93\u4e2d\",\"total\":89.0,\"warehouse\":\"W2\"}", "toolCallId": "call_19dd1a11b1db4241b928ea1cb5a8754c"}');
INSERT INTO "replies" VALUES(4,1,'eb31993e-41f0-4499-a85c-de21e5c32da8','{"id": "eb31993e-41f0-4499-a85c-de21e5c32da8", "role": "assistant", "content": "\u8ba2\u5355 A-1024\uff08\u673a\u68b0\u952e\u76d8\uff09\u76ee\u524d**\u8fd0\u8f93\u4e2d**\u3002"}');
INSERT INTO "replies" VALUES(5,2,'e948496c-fa4e-4bec-9a13-0513650a1070','{"id": "e948496c-fa4e-4bec-9a13-0513650a1070", "role": "reasoning", "content": "Opening a ticket needs approval."}');
INSERT INTO "replies" VALUES(6,2,'999147c3-4db0-45be-ab39-40bed24b61fe','{"id": "999147c3-4db0-45be-ab39-40bed24b61fe", "role": "assistant", "content": "", "toolCalls": [{"id": "call_0eb7f0e99af14d36bec1f57d2ee135d6", "type": "function", "function": {"name": "open_ticket", "arguments": "{\"subject\": \"Support request (A-1024)\", \"details\": \"Open a ticket\"}"}}]}');
INSERT INTO "replies" VALUES(7,2,'c8d17fc2-e344-4b14-9856-81bcf56e92ce','{"id": "c8d17fc2-e344-4b14-9856-81bcf56e92ce", "role": "tool", "content": "{\"ticketId\":\"T-0001\",\"subject\":\"Support request (A-1024)\",\"createdAt\":\"2027-01-02T16:24:11.969Z\"}", "toolCallId": "call_0eb7f0e99af14d36bec1f57d2ee135d6"}');
INSERT INTO "replies" VALUES(8,2,'9d1aed51-3658-4d78-9e8e-8c295121f49d','{"id": "9d1aed51-3658-4d78-9e8e-8c295121f49d", "role": "assistant", "content": "I opened ticket **T-0001**."}');
INSERT INTO "replies" VALUES(9,3,'2c4a27838f4f4556a885077be5e17222','{"id": "2c4a27838f4f4556a885077be5e17222", "role": "activity", "content": {"route": "human", "reason": "The customer asked for a person."}, "activityType": "route"}');
INSERT INTO "replies" VALUES(10,3,'f10858e5c0a342d98dae27dc6bf0aff6','{"id": "f10858e5c0a342d98dae27dc6bf0aff6", "role": "activity", "content": {"ticketId": "T-0002", "reason": "The customer asked for a person.", "userSummary": "The customer wrote: Talk to a human", "recentTranscript": "user: Talk to a human", "createdAt": "2027-01-05T19:26:40.920Z"}, "activityType": "handoff"}');
INSERT INTO "replies" VALUES(11,3,'b6213d8033544adcbf9c14f1d5b4c3ce','{"id": "b6213d8033544adcbf9c14f1d5b4c3ce", "role": "assistant", "content": "I have passed this conversation to a person, as ticket T-0002."}');
INSERT INTO "replies" VALUES(12,4,'3c2fa8d9d2a641c296edb0f90cdb9959','{"id": "3c2fa8d9d2a641c296edb0f90cdb9959", "role": "activity", "content": {"route": "human", "reason": "\u7528\u6237\u8981\u6c42\u4eba\u5de5\u670d\u52a1\u3002"}, "activityType": "route"}');
INSERT INTO "replies" VALUES(13,4,'8bc4e066e53942f3839d9a75f9c2f8b4','{"id": "8bc4e066e53942f3839d9a75f9c2f8b4", "role": "activity", "content": {"ticketId": "T-0003", "reason": "\u7528\u6237\u8981\u6c42\u4eba\u5de5\u670d\u52a1\u3002", "userSummary": "\u7528\u6237\u8bf4\uff1aTalk to a human / \u8f6c\u4eba\u5de5", "recentTranscript": "\u7528\u6237\uff1aTalk to a human\n\u52a9\u624b\uff1aI have passed this conversation to a person, as ticket T-0002.\n\u7528\u6237\uff1a\u8f6c\u4eba\u5de5", "createdAt": "2027-01-05T19:26:41.527Z"}, "activityType": "handoff"}');
INSERT INTO "replies" VALUES(14,4,'81cb97e3c7c649f8858fddf0c742d60f','{"id": "81cb97e3c7c649f8858fddf0c742d60f", "role": "assistant", "content": "\u5df2\u4e3a\u60a8\u8f6c\u63a5\u4eba\u5de5\u5ba2\u670d\uff0c\u5de5\u5355\u53f7 T-0003\u3002"}');
CREATE TABLE tickets (
    id INTEGER PRIMARY KEY,
    visitor TEXT NOT NULL,
    origin TEXT,
    subject TEXT NOT NULL,
    details TEXT NOT NULL,
    created TEXT NOT NULL,
    UNIQUE (visitor, origin)
);
INSERT INTO "tickets" VALUES(1,'guest:2b421e2036c8816eb30fdba07c616262',NULL,'Support request (A-1024)','Open a ticket','2027-01-02T16:24:11.969Z');
INSERT INTO "tickets" VALUES(2,'guest:2b421e2036c8816eb30fdba07c616262','["case", "0924c74006f444adae90b9856273fc3b", "Talk to a human"]','The customer wrote: Talk to a human','user: Talk to a human','2027-01-05T19:26:40.920Z');
INSERT INTO "tickets" VALUES(3,'guest:2b421e2036c8816eb30fdba07c616262','["case", "87670418862e4dbdba615b9941228583", "\u8f6c\u4eba\u5de5"]','用户说：Talk to a human / 转人工','用户：Talk to a human
助手：I have passed this conversation to a person, as ticket T-0002.
用户：转人工','2027-01-05T19:26:41.527Z');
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
INSERT INTO "turns" VALUES(1,'guest:2b421e2036c8816eb30fdba07c616262','chat','thread',NULL,1,'订单A-1024到哪了','2027-01-02T16:24:11.434Z',NULL,'{"id": "239c244456ac46dda3f12275dc7ee080", "role": "user", "content": "\u8ba2\u5355A-1024\u5230\u54ea\u4e86"}');
INSERT INTO "turns" VALUES(2,'guest:2b421e2036c8816eb30fdba07c616262','chat','thread',1,2,'订单A-1024到哪了','2027-01-02T16:24:11.741Z',NULL,'{"id": "976e585e249f466684e7cd4704ea7f25", "role": "user", "content": "Open a ticket"}');
INSERT INTO "turns" VALUES(3,'guest:2b421e2036c8816eb30fdba07c616262','service','case',NULL,1,'Talk to a human','2027-01-05T19:26:40.298Z',NULL,'{"id": "0924c74006f444adae90b9856273fc3b", "role": "user", "content": "Talk to a human"}');
INSERT INTO "turns" VALUES(4,'guest:2b421e2036c8816eb30fdba07c616262','service','case',3,2,'Talk to a human','2027-01-05T19:26:40.921Z',NULL,'{"id": "87670418862e4dbdba615b9941228583", "role": "user", "content": "\u8f6c\u4eba\u5de5"}');
CREATE INDEX turns_by_session ON turns (visitor, line, session);
CREATE INDEX turns_by_parent ON turns (parent);
CREATE INDEX approvals_by_turn ON approvals (turn);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('turns',4);
COMMIT;
