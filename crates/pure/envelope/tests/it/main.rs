//! The envelope format, through its JSON.
#![cfg(test)]

use std::collections::HashSet;

use qarail_envelope::{Envelope, Fraction};
use serde_json::{Value, json};

fn parse(fields: Value) -> serde_json::Result<Envelope> {
    let mut envelope = json!({
        "id": "e1", "run_id": "default", "discovered_by": "API",
        "discovered_at": "2026-01-01T09:00:00.123456Z", "domain": "api", "class": "bug",
        "title": "A defect", "summary": "It is wrong.", "severity": "major", "confidence": 0.6,
    });
    envelope.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(envelope)
}

#[test]
fn fingerprints_match_the_published_vectors() {
    let vectors = [
        (
            json!({"location": {"service": "api", "endpoint": "GET /v1/orders", "paths": ["api/app/orders.py:42"]}}),
            "cca416716a0450f817c87b57509430541aceef7051fc4c6537d4e9bd3d2aae55",
        ),
        (
            json!({"location": {"service": " API ", "endpoint": "get /v1/orders/", "paths": ["./target-app/api/app/orders.py:10-20"]}}),
            "cca416716a0450f817c87b57509430541aceef7051fc4c6537d4e9bd3d2aae55",
        ),
        (
            json!({"domain": "frontend", "class": "regression", "location": {"ui_route": "/Checkout/", "paths": ["web\\src\\B.tsx:3:7", ".github/a.yml", "web/src/B.tsx"]}}),
            "46fa871006d45eb811d06681748f13e844625efb6d0aecb8942d878cbbb206cf",
        ),
        (
            json!({"domain": "ux", "class": "ux-friction", "title": "Café total looks wrong, sometimes!"}),
            "a8c1b17fa17006f6553d3b5c40867553accd3b765c7695f772293682e70be2ee",
        ),
        (
            json!({"domain": "security", "class": "vulnerability", "location": {"endpoint": "GET /v1/invoices/{id}"}}),
            "6976e879250d384d1d64a3821d3dcf1cea7aaec747016aa4a153d875d7c945fe",
        ),
    ];
    for (fields, digest) in vectors {
        assert_eq!(parse(fields).unwrap().fingerprint(), format!("sha256:{digest}"));
    }
}

#[test]
fn titles_in_other_scripts_do_not_collide() {
    let fingerprint = |title| parse(json!({"title": title})).unwrap().fingerprint();
    let titles = ["合計が違う", "ログインできない", "Ошибка в API", "Сбой в API", "💥", "🐌"];
    assert_eq!(titles.map(fingerprint).into_iter().collect::<HashSet<_>>().len(), titles.len());
    assert_eq!(fingerprint("Ошибка в API"), fingerprint("ошибка  в api!"));
}

#[test]
fn the_gate_names_everything_that_is_lacking() {
    let lacks = |fields| -> Vec<_> {
        let lacks = parse(fields).unwrap().lacks(Fraction::percent(60));
        lacks.into_iter().map(|lack| lack.field()).collect()
    };
    let hopeless = json!({"confidence": 0.59, "reproduction": {"status": "not_reproducible"}});
    assert_eq!(lacks(hopeless), ["evidence", "confidence", "reproduction"]);
    assert!(lacks(json!({"reproduction": {"failing_test": "test_a.py"}})).is_empty());
    assert!(lacks(json!({"evidence": [{"type": "log", "uri": "file:///log"}]})).is_empty());
}

#[test]
fn any_sign_of_security_restricts() {
    let is_restricted = |fields| parse(fields).unwrap().is_restricted();
    assert!(!is_restricted(json!({})));
    assert!(is_restricted(json!({"domain": "security"})));
    assert!(is_restricted(json!({"class": "vulnerability"})));
    assert!(is_restricted(json!({"impact": {"security_relevant": true}})));
}

#[test]
fn every_field_is_written_in_order_and_unknown_ones_are_refused() {
    let envelope = parse(json!({})).unwrap();
    let written = serde_json::to_value(&envelope).unwrap();
    let keys: Vec<_> = written.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        keys.join(" "),
        "envelope_version id run_id discovered_by discovered_at domain class title summary location \
         evidence reproduction impact severity confidence suggested_owner suggested_fix_area \
         autonomy_eligible dedupe jira"
    );
    assert_eq!(serde_json::from_value::<Envelope>(written).unwrap(), envelope);
    assert!(parse(json!({"location": {"file": "a.py"}})).is_err());
    assert!(parse(json!({"envelope_version": "2.0"})).is_err());
}
