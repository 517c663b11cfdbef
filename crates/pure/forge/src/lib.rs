//! Pull request requests and replies, without I/O.
