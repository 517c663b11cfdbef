//! Tools that compare an API with its contract.
