-- SQLite's own: it only speeds up `haystack LIKE`, as a pg_trgm index would.
CREATE VIRTUAL TABLE ticket_trigrams USING fts5 (
    haystack, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1'
);
CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
    INSERT INTO ticket_trigrams (rowid, haystack) VALUES (new.position, new.haystack);
END;
