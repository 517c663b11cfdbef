//! Parts of the text that several results share.

use std::collections::BTreeMap;
use std::fmt;

use qarail_fault::quoted_list;
use qarail_stack::Rows;
use serde_json::{Value, json};

/// Each warning on a new line.
pub(crate) fn write_warnings(f: &mut fmt::Formatter<'_>, warnings: &[String]) -> fmt::Result {
    for warning in warnings {
        write!(f, "\nWarning: {warning}.")?;
    }
    Ok(())
}

pub(crate) fn write_flags_and_clock(
    f: &mut fmt::Formatter<'_>,
    flags: &BTreeMap<String, Value>,
    clock: Option<&str>,
) -> fmt::Result {
    write!(f, "Flags: {}. Clock: {}.", json!(flags), clock.unwrap_or("real"))
}

/// What loading a fixture did, as sentences that follow another.
pub(crate) fn write_loaded(
    f: &mut fmt::Formatter<'_>,
    rows: &Rows,
    restarted: &[String],
) -> fmt::Result {
    if !rows.is_empty() {
        let counts: Vec<_> = rows.iter().map(|(table, count)| format!("{table} {count}")).collect();
        write!(f, " Rows affected: {}.", counts.join(", "))?;
    }
    if !restarted.is_empty() {
        write!(f, " Restarted {}.", quoted_list(restarted))?;
    }
    Ok(())
}
