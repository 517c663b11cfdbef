//! Subprocesses and HTTP requests with deadlines and bounded output.
