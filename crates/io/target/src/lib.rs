//! The running application: its address, logging in and running a check.
