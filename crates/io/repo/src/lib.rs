//! The git checkout: reads through gix, changes through the git program.
