"""The workspace's schema. Its version is the number of steps applied; a released step never changes."""

import sqlite3

APPLICATION_ID = 0x45564C43  # "EVLC" in the file's header tells a workspace from other databases.

STEPS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE answers (
            key TEXT PRIMARY KEY,
            judge TEXT NOT NULL,
            answer TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
        ) WITHOUT ROWID""",
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            fingerprint TEXT NOT NULL UNIQUE,
            name TEXT NOT NULL,
            cases INTEGER NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
            header TEXT NOT NULL
        )""",
        """CREATE TABLE run_columns (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            part TEXT NOT NULL,
            parquet BLOB NOT NULL,
            PRIMARY KEY (run, part)
        )""",
        """CREATE TABLE texts (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            position INTEGER NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (run, position)
        )""",
        """CREATE TABLE labels (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            case_key INTEGER NOT NULL,
            scope TEXT NOT NULL,
            labeller TEXT NOT NULL,
            verdict TEXT NOT NULL CHECK (verdict IN ('pass', 'fail', 'skip', 'none')),
            draw TEXT NOT NULL CHECK (draw IN ('queue', 'random', 'picked')),
            note TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
        )""",
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            policy TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
        )""",
    ),
    (
        """CREATE TABLE scoring_draft (
            id INTEGER PRIMARY KEY CHECK (id = 1),
            cases INTEGER REFERENCES runs ON DELETE SET NULL,
            suite TEXT
        )""",
    ),
    (
        "ALTER TABLE scoring_draft ADD COLUMN options TEXT NOT NULL DEFAULT '{}'",
        """CREATE TABLE scoring_jobs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            key TEXT NOT NULL,
            name TEXT NOT NULL,
            run INTEGER REFERENCES runs ON DELETE CASCADE,
            cases INTEGER REFERENCES runs ON DELETE SET NULL,
            suite TEXT,
            repeats INTEGER,
            batch INTEGER,
            judge TEXT
        )""",
        """CREATE TABLE batches (
            file_id TEXT PRIMARY KEY,
            requests INTEGER NOT NULL,
            expected_tokens INTEGER NOT NULL,
            expected_cost REAL NOT NULL,
            created REAL NOT NULL,
            batch_id TEXT
        )""",
        """CREATE TABLE batch_requests (
            key TEXT NOT NULL,
            attempt INTEGER NOT NULL,
            batch TEXT NOT NULL,
            fallbacks TEXT NOT NULL,
            result TEXT,
            PRIMARY KEY (key, attempt)
        )""",
        """CREATE TRIGGER answered AFTER INSERT ON answers BEGIN
            DELETE FROM batch_requests WHERE key = new.key;
        END""",
    ),
    (
        # Every fingerprint that a run has come in under. It stays, with no run, when the run is deleted.
        """CREATE TABLE fingerprints (
            fingerprint TEXT PRIMARY KEY,
            run INTEGER REFERENCES runs ON DELETE SET NULL
        )""",
        "INSERT INTO fingerprints SELECT fingerprint, id FROM runs",
        """CREATE TABLE waiting_files (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL,
            path TEXT UNIQUE,
            size INTEGER,
            first_options TEXT NOT NULL,
            options TEXT NOT NULL
        )""",
    ),
    (
        "ALTER TABLE labels RENAME TO labels_before",  # SQLite cannot change a CHECK in place.
        """CREATE TABLE labels (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            case_key INTEGER NOT NULL,
            scope TEXT NOT NULL,
            labeller TEXT NOT NULL,
            verdict TEXT NOT NULL CHECK (verdict IN ('pass', 'fail', 'skip', 'none', 'note')),
            draw TEXT NOT NULL CHECK (draw IN ('queue', 'random', 'picked')),
            note TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
            final INTEGER NOT NULL DEFAULT 0
        )""",
        "INSERT INTO labels SELECT *, 0 FROM labels_before",
        "DROP TABLE labels_before",
        """CREATE TABLE label_settings (
            run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            double_share REAL NOT NULL,
            own_labels_only INTEGER NOT NULL
        )""",
        """CREATE TABLE textless_runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            digest INTEGER NOT NULL UNIQUE,
            metrics TEXT NOT NULL,
            parquet BLOB NOT NULL
        )""",
        # A labelled file need not have been saved as a run, so textless.py ends this step as runs are opened.
        "CREATE TABLE earlier_keys (case_key INTEGER PRIMARY KEY)",
        "INSERT INTO earlier_keys SELECT DISTINCT case_key FROM labels",
        "CREATE TABLE earlier_runs (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE)",
        "INSERT INTO earlier_runs SELECT id FROM runs WHERE EXISTS (SELECT 1 FROM labels)",
        """CREATE TABLE admissions (
            browser TEXT NOT NULL,
            runs TEXT NOT NULL,
            host INTEGER NOT NULL,
            until REAL NOT NULL,
            PRIMARY KEY (browser, runs)
        )""",
        """CREATE TABLE names (
            browser TEXT NOT NULL,
            name TEXT NOT NULL,
            state TEXT NOT NULL CHECK (state IN ('granted', 'asked', 'refused')),
            UNIQUE (browser, name)
        )""",
        "ALTER TABLE decisions ADD COLUMN fingerprint TEXT",
        "ALTER TABLE decisions ADD COLUMN grounds TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE decisions ADD COLUMN turn INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE decisions ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0",
        "UPDATE decisions SET turn = id",
        # It takes a run's scores to tell whether a decision was made on it, so decisions.py does that.
        "CREATE TABLE earlier_decisions AS SELECT id AS decision FROM decisions",
    ),
    (
        # By the cases' content and not by run, so that scoring them again does not reset the count of tries.
        """CREATE TABLE rubric_versions (
            cases INTEGER NOT NULL,
            metric TEXT NOT NULL,
            number INTEGER NOT NULL,
            settings TEXT NOT NULL,
            base TEXT NOT NULL,
            judge TEXT NOT NULL,
            labels INTEGER NOT NULL,
            result TEXT NOT NULL,
            outcomes TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
            PRIMARY KEY (cases, metric, number)
        )""",
        """CREATE TABLE rubric_drafts (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            metric TEXT NOT NULL,
            settings TEXT NOT NULL,
            PRIMARY KEY (run, metric)
        )""",
    ),
]


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    """Apply the missing steps, inside the caller's transaction."""
    for step in STEPS[version(connection) :]:
        for statement in step:
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {len(STEPS)}")
