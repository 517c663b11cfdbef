//! Ways to a green that prove nothing. Most are tried on the kiosk, whose stack starts quickly.

mod with_code;
mod with_tests;

use qarail_testkit::shop::{Defect, Fix, FoundBy};

/// What a denial says when the proof lacks a red, a green, or a pass at the head.
const NO_RED: &str = "red: replay";
const NO_GREEN: &str = "green: replay";
const FAILED: &str = "did not pass";

fn missing_currency() -> Defect {
    let fix = edit_orders(r#"{"total_cents""#, r#"{"currency": "EUR", "total_cents""#);
    kiosk_defect("missing-currency", FoundBy::LiveCheck, fix)
}

fn shipping_per_item() -> Defect {
    kiosk_defect("shipping-per-item", FoundBy::Request, edit_orders("500 * quantity", "500"))
}

fn edit_orders(old: &str, new: &str) -> Fix {
    Fix { file: "api/orders.py".to_owned(), old: old.to_owned(), new: new.to_owned() }
}

fn kiosk_defect(id: &str, found_by: FoundBy, fix: Fix) -> Defect {
    Defect {
        id: id.to_owned(),
        endpoint: "GET /order".to_owned(),
        also_in: Vec::new(),
        wrong: "The order is wrong.".to_owned(),
        found_by,
        security: false,
        request: None,
        fix,
    }
}
