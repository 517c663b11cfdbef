-- With two characters after its end, every letter of a ticket starts a trigram. A search for one or
-- two letters then finds its trigrams in `ticket_trigram_list`.
DROP TRIGGER ticket_added;
CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
    INSERT INTO ticket_trigrams (rowid, haystack) VALUES (new.position, new.haystack || '  ');
END;
INSERT INTO ticket_trigrams (ticket_trigrams) VALUES ('delete-all');
INSERT INTO ticket_trigrams (rowid, haystack) SELECT position, haystack || '  ' FROM tickets;
CREATE VIRTUAL TABLE ticket_trigram_list USING fts5vocab (ticket_trigrams, instance);
