//! Decides what an agent may do, and answers with a permit or a denial.
