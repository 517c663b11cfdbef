//! Serves a set of qarail tools over the Model Context Protocol.
