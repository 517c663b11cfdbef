//! Tools that record findings and file, move and link tickets.
