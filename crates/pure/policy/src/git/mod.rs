//! Rules for files, branches, commits, pushes and pull requests.
