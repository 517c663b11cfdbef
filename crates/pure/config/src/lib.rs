//! The settings of qarail.yaml, parsed and checked.
