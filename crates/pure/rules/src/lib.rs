//! The kinds of API change and their verdicts under each ruleset.
