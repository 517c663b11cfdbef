//! Every kind has a fixture, and is reported for it alone.

use std::collections::BTreeMap;

use jiff::civil::date;
use qarail_contract::{Kind, Options, Ruleset, diff};
use serde_json::{Map, Value};

use crate::{kinds, spec};

/// Abbreviations that the fixture uses at the start of a path.
const SHORT: [(&str, &str); 5] = [
    ("rooms.", "paths./rooms.get."),
    ("stays.", "paths./stays.post."),
    ("ok.", "paths./rooms.get.responses.200."),
    ("Room.", "components.schemas.Room."),
    ("Stay.", "components.schemas.Stay."),
];

/// Sets each dotted path of `edit` to its value, or removes it where the value is null.
fn edited(base: &Value, edit: &Map<String, Value>) -> Value {
    let mut document = base.clone();
    for (path, value) in edit {
        let long = SHORT
            .iter()
            .find_map(|(short, long)| Some(format!("{long}{}", path.strip_prefix(short)?)));
        let pointer =
            format!(".{}", long.as_ref().unwrap_or(path)).replace('/', "~1").replace('.', "/");
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (document.pointer_mut(parent).unwrap(), key.replace("~1", "/"), value) {
            (Value::Array(list), index, Value::Null) => {
                list.remove(index.parse().unwrap());
            }
            (Value::Object(map), key, Value::Null) => {
                map.remove(&key).unwrap();
            }
            (map, key, value) => map[key] = value.clone(),
        }
    }
    document
}

#[test]
fn each_kind_is_found_in_its_fixture() {
    let base: Value = serde_yaml::from_str(include_str!("fixtures/base.yaml")).unwrap();
    let edits: BTreeMap<Kind, Map<String, Value>> =
        serde_yaml::from_str(include_str!("fixtures/kinds.yaml")).unwrap();
    assert_eq!(Vec::from_iter(edits.keys().copied()), Kind::ALL);

    let mut options = Options::new(Ruleset::Wire);
    options.today = Some(date(2030, 1, 1));
    let mut findings = String::new();
    for (kind, edit) in &edits {
        let report = diff(&spec(&base), &spec(edited(&base, edit)), &options).unwrap();
        assert_eq!(kinds(&report), [*kind], "{:#?}", report.changes);
        let change = &report.changes[0];
        findings += &format!("{}\n  {change}\n", Value::from(edit.clone()));
        if let Some(witness) = &change.witness {
            findings += &format!("  valid in {:?}: {}\n", witness.valid_in, witness.value);
        }
    }
    insta::assert_snapshot!(findings);
}
