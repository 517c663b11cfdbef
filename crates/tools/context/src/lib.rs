//! The path that every qarail tool call takes: arguments, policy, ledger and redaction.
