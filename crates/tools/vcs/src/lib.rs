//! Tools that branch, write, commit, push and open pull requests within policy.
