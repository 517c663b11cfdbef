//! Tickets, and the rules that route and label them.
