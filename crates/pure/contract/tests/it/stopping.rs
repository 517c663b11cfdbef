//! Work whose flag is raised ends, and has no result.

use qarail_contract::{Options, Problem, Ruleset, Sources, StopFlag, Stopped, diff_until};
use serde_json::json;

use crate::{spec, taking};

fn raised() -> StopFlag {
    let stop = StopFlag::default();
    stop.raise();
    stop
}

#[test]
fn parsing_and_reading_are_stopped() {
    for text in [taking(&json!({})).to_string(), "openapi: 3.1.0\npaths: {/a: {get: {}}}".into()] {
        let error = Sources::new_until("api", text.as_bytes(), &raised()).unwrap_err();
        assert_eq!(error.problem, Problem::Stopped);
        let sources = Sources::new("api", text.as_bytes()).unwrap();
        assert_eq!(sources.read_until(&raised()).unwrap_err().problem, Problem::Stopped);
    }
}

#[test]
fn a_diff_that_is_stopped_is_not_taken_for_one_that_found_nothing() {
    let [old, new] = ["string", "integer"].map(|name| spec(taking(&json!({"type": name}))));
    let options = Options::new(Ruleset::Wire);
    assert_eq!(diff_until(&old, &new, &options, &raised()).unwrap_err(), Stopped);
    let report = diff_until(&old, &new, &options, &StopFlag::default()).unwrap().unwrap();
    assert_eq!(report.breaking_count, 1);
}
