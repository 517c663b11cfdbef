//! Red, then green, on a real Docker engine.

mod agents;
mod cheats;
mod defects;
mod mounted_code;
mod test_runs;
