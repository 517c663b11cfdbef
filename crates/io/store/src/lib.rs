//! Runs, the ledger, envelopes, artifacts and tickets, in SQL.
