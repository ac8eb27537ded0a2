-- One row: the name of this database's attachment store, and the file name that it belongs to.
CREATE TABLE identity (
    store TEXT NOT NULL,
    file_name TEXT NOT NULL
) STRICT;

-- Times are milliseconds since the Unix epoch.
CREATE TABLE session (
    id TEXT PRIMARY KEY,
    parent TEXT REFERENCES session ON DELETE CASCADE,
    project TEXT NOT NULL,
    title TEXT NOT NULL,
    model TEXT,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL
) STRICT;
CREATE INDEX session_by_parent ON session (parent, updated, id);
CREATE INDEX session_by_project ON session (project, parent, updated, id);

-- The inbox. A row is pending until it has a seq, and running until it has an outcome.
CREATE TABLE input (
    number INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES session ON DELETE CASCADE,
    id TEXT NOT NULL,
    body TEXT,
    seq INTEGER,
    outcome TEXT,
    UNIQUE (session, id)
) STRICT;
CREATE INDEX unfinished_input ON input (session, number) WHERE outcome IS NULL;

CREATE TABLE message (
    session TEXT NOT NULL REFERENCES session ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    is_summary INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT;
CREATE INDEX summary ON message (session, seq) WHERE is_summary;

-- What keeps an object from being collected. The input is '' once the history refers to it.
CREATE TABLE object_use (
    session TEXT NOT NULL REFERENCES session ON DELETE CASCADE,
    input TEXT NOT NULL,
    object TEXT NOT NULL,
    PRIMARY KEY (session, input, object)
) STRICT, WITHOUT ROWID;
CREATE INDEX use_by_object ON object_use (object);

CREATE TABLE detached (
    session TEXT NOT NULL REFERENCES session ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    part INTEGER NOT NULL,
    PRIMARY KEY (session, seq, part)
) STRICT, WITHOUT ROWID;

-- What each route was last sent of a session.
CREATE TABLE layout (
    session TEXT NOT NULL REFERENCES session ON DELETE CASCADE,
    model TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, model)
) STRICT;
