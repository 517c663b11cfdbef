-- Version 2 of the store adds no table. A query uses one of these indexes only if it has the
-- index's condition word for word.

CREATE INDEX envelopes_maybe_restricted ON envelopes (position)
WHERE body LIKE '%"security_relevant":true%'
    OR body LIKE '%"class":"vulnerability"%' OR body LIKE '%"domain":"security"%';

CREATE INDEX ledger_of_work ON ledger (id)
WHERE kind IN ('ticket', 'filing', 'dry_run', 'replay', 'proof', 'vcs');
