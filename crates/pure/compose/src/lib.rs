//! Plans Docker Compose commands and reads their output.
