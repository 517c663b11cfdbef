//! Definitions that checks share.

use qarail_checks::{CannotJudge, Check, Definitions};
use serde_json::{Value, json};

use crate::{response, step};

/// A check whose schema leads through `name` to one large definition.
fn check(name: &str, least: u32) -> Check {
    let large = json!({"enum": Vec::from_iter(least..least + 9_000)});
    let definitions = json!({name: {"items": {"$ref": "#/$defs/large"}}, "large": large});
    Check::new("", vec![step(json!({"$ref": format!("#/$defs/{name}"), "$defs": definitions}))])
}

#[test]
fn each_check_gets_back_what_it_gave_and_is_not_judged_without_it() {
    let mut definitions = Definitions::default();
    let mut checks = [check("a", 0), check("b", 0)];
    for check in &mut checks {
        assert!(definitions.take_from(check));
        let verdict = check.steps[0].judge(&response(&json!(["wrong"])));
        assert!(matches!(verdict, Err(CannotJudge::Schema { .. })), "{verdict:?}");
    }
    checks.iter_mut().for_each(|check| definitions.give_back(check));
    assert_eq!(checks, [check("a", 0), check("b", 0)]);
}

#[test]
fn small_definitions_stay_and_so_do_those_whose_name_is_taken() {
    let mut definitions = Definitions::default();
    assert!(definitions.take_from(&mut check("a", 0)));
    let small = Check::new("", vec![step(json!({"$defs": {"c": Value::Bool(true)}}))]);
    for whole in [small, check("a", 1)] {
        let mut offered = whole.clone();
        assert!(!definitions.take_from(&mut offered));
        assert_eq!(offered, whole);
    }
}
