//! Unions that are rearranged, and very wide schemas.

use qarail_contract::Kind::*;
use qarail_contract::{Report, Ruleset};
use serde_json::{Map, Value, json};

use crate::{compare, kinds, request, returning, taking};

/// An object whose `by` is one of `tags`, with these other properties.
fn tagged(tags: &[&str], fields: &[&str]) -> Value {
    let mut object =
        json!({"type": "object", "required": ["by"], "properties": {"by": {"enum": tags}}});
    for field in fields {
        object["properties"][field] = json!({"type": "string"});
    }
    object
}

fn details(report: &Report) -> Vec<&str> {
    report.changes.iter().map(|change| change.detail.as_str()).collect()
}

#[test]
fn a_flat_object_may_be_shared_out_among_branches() {
    let flat = tagged(&["card", "cash"], &["note", "number", "till"]);
    let mut split = tagged(&["card", "cash"], &["note"]);
    split["oneOf"] = json!([tagged(&["card"], &["number"]), tagged(&["cash"], &["till"])]);
    request(flat.clone(), split.clone(), &[]);
    assert_eq!(kinds(&compare(returning(&flat), returning(&split), Ruleset::Wire)), []);

    split["oneOf"][0]["required"] = json!(["by", "number"]);
    split["oneOf"][1]["properties"]["till"]["maxLength"] = json!(2);
    let report = compare(taking(&flat), taking(&split), Ruleset::Wire);
    assert_eq!(
        details(&report),
        [
            "request body field `number` is now required",
            "request body field `till` now has `maxLength` `2`"
        ]
    );
    assert!(report.changes.iter().all(|change| change.witness.is_some()));

    let report = compare(
        taking(&tagged(&["card", "cash", "gold"], &["gone"])),
        taking(&split),
        Ruleset::Wire,
    );
    assert!(
        details(&report).contains(&r#"request body field `by` no longer allows `"gold"`"#),
        "{report:#?}"
    );
    assert!(details(&report).contains(&"request body field `gone` was removed"), "{report:#?}");
}

#[test]
fn a_discriminator_shares_out_a_flat_object_too() {
    let flat = tagged(&["Card", "Cash"], &["number", "till"]);
    let mut split = tagged(&["Card", "Cash"], &[]);
    split["discriminator"] = json!({"propertyName": "by"});
    split["oneOf"] = json!([{"$ref": "#/$defs/Card"}, {"$ref": "#/$defs/Cash"}]);
    let branch = |field: &str| json!({"type": "object", "properties": {field: {"type": "string"}}});
    split["$defs"] = json!({"Card": branch("number"), "Cash": branch("till")});
    request(flat.clone(), split.clone(), &[]);
    split["$defs"]["Cash"]["required"] = json!(["till"]);
    request(flat, split, &[RequestRequiredAdded]);
}

#[test]
fn a_field_that_an_untagged_branch_keeps_is_not_removed() {
    let text = json!({"type": "string"});
    let flat = json!({"type": "object", "properties": {"mail": text, "phone": text, "fax": text}});
    let split = json!({"type": "object", "anyOf": [{"properties": {"mail": text}}, {"properties": {"phone": text}}]});
    let report = compare(taking(&flat), taking(&split), Ruleset::Wire);
    let breaks: Vec<_> =
        report.changes.iter().filter(|it| it.breaking).map(|it| it.detail.as_str()).collect();
    assert_eq!(breaks, ["request body field `fax` was removed"]);
}

#[test]
fn a_value_may_move_to_another_branch() {
    for is_required in [true, false] {
        let union = |branches: &[(&[&str], &[&str])]| {
            let mut all = Vec::new();
            for (tags, fields) in branches {
                let mut branch = tagged(tags, fields);
                branch["additionalProperties"] = false.into();
                branch["required"] = if is_required { json!(["by"]) } else { json!([]) };
                all.push(branch);
            }
            taking(&json!({"oneOf": all}))
        };
        let card: (&[&str], &[&str]) = (&["card"], &["note", "number"]);
        let old = union(&[card, (&["cash", "gift"], &["note"])]);
        let breaks = |new| compare(&old, new, Ruleset::Wire).breaking_count;
        assert_eq!(
            breaks(union(&[card, (&["cash"], &["note"]), (&["gift"], &["note", "code"])])),
            0
        );
        assert_eq!(breaks(union(&[(&["card", "gift"], card.1), (&["cash"], &["note"])])), 0);
        assert_ne!(breaks(union(&[card, (&["cash"], &["note"]), (&["gift"], &["code"])])), 0);
    }
}

#[test]
fn a_wide_union_is_compared_branch_by_branch() {
    let union = |edit: &dyn Fn(usize, &mut Value)| {
        let mut branches = Vec::new();
        for index in 0..150 {
            let field = format!("f{index}");
            let mut branch = if index % 2 == 0 {
                tagged(&[&index.to_string()], &[])
            } else {
                json!({"type": "object", "required": [field], "properties": {&field: {}}})
            };
            edit(index, &mut branch);
            branches.push(branch);
        }
        taking(&json!({"oneOf": branches}))
    };
    let old = union(&|_, _| ());
    let grown = union(&|_, branch| branch["properties"]["note"] = json!({"type": "string"}));
    assert_eq!(kinds(&compare(&old, grown, Ruleset::Wire)), [RequestFieldAddedOptional; 150]);

    // Where no branch requires anything, each overlaps every other.
    let loose = |more: Value| {
        union(&|_, branch| {
            branch["required"] = json!([]);
            branch["properties"].as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        })
    };
    let report =
        compare(loose(json!({})), loose(json!({"note": {"type": "string"}})), Ruleset::Wire);
    assert_eq!(kinds(&report), [RequestFieldAddedOptional; 150]);

    let overlapping = union(&|index, branch| {
        if index == 4 {
            branch["properties"]["by"]["enum"] = json!(["4", "100"]);
        }
    });
    let report = compare(&old, overlapping, Ruleset::Wire);
    assert_eq!(report.changes[0].witness.as_ref().unwrap().value, json!({"by": "100"}));
}

#[test]
fn the_witnesses_of_a_wide_body_do_not_multiply() {
    let body = |ty: &str| {
        let properties: Map<_, _> =
            (0..2_000).map(|index| (format!("p{index}"), json!({"type": ty}))).collect();
        taking(
            &json!({"type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties}),
        )
    };
    let report = compare(body("string"), body("integer"), Ruleset::Wire);
    assert_eq!(report.breaking_count, 2_000);
    let witnessed = report.changes.iter().filter(|change| change.witness.is_some()).count();
    assert!((1..100).contains(&witnessed), "{witnessed}");
}

#[test]
fn one_wider_branch_is_found_among_many_that_overlap() {
    let union = |is_new: bool, last_tags: Value| {
        let mut branches = Vec::new();
        for index in 0..40 {
            let tags = if index == 39 { last_tags.clone() } else { json!([index]) };
            let mut branch = json!({"type": "object", "properties": {"by": {"enum": tags}}});
            if is_new {
                branch["properties"]["note"] = json!({"type": "string"});
            }
            branches.push(branch);
        }
        taking(&json!({"oneOf": branches}))
    };
    let old = union(false, json!([39]));
    assert_eq!(compare(&old, union(true, json!([39])), Ruleset::Wire).breaking_count, 0);
    let report = compare(&old, union(true, json!([39, 7])), Ruleset::Wire);
    assert!(details(&report)[0].contains("now refuses values that match more than one branch"));
}
