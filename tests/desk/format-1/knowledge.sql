PRAGMA user_version = 1;
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    digest TEXT NOT NULL,
    first INTEGER NOT NULL UNIQUE,
    chunks INTEGER NOT NULL
);
CREATE VIRTUAL TABLE passages
    USING fts5(terms, text UNINDEXED, tokenize = 'porter unicode61');
INSERT INTO "documents" VALUES('4ba154e82317eb60','tea.txt','9ef73a7969dab1dd93e535db3b2daa05c2ad878355ac385d1b4335d842a8a241',1,1);
INSERT INTO passages (rowid, terms, text) VALUES(1,'Oolong ( 乌龙 龙 ) is brewed at 90 degrees.','Oolong (乌龙) is brewed at 90 degrees.');
INSERT INTO documents VALUES ('08c93eef774739f8', 'faq.md', '0000000000000000000000000000000000000000000000000000000000000000', 2, 1);
INSERT INTO passages (rowid, terms, text) VALUES (2, '## How long is the warranty?
It lasts 12 months.', '## How long is the warranty?
It lasts 12 months.');
