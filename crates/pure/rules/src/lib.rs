//! The kinds of API change and their verdicts under each ruleset.
//!
//! This is the one table that the diff, `classify_breaking` and the rule reference all read. It is
//! apart from the engine so that the configuration can name rulesets and waivers without linking it.
//!
//! ```
//! use qarail_rules::{Kind, Ruleset};
//!
//! let kind: Kind = "response_enum_widened".parse()?;
//! assert!(kind.breaks(Ruleset::Wire));
//! assert!(!kind.breaks(Ruleset::Declared));
//! # Ok::<(), qarail_rules::UnknownKind>(())
//! ```
//!
//! # The finer points
//!
//! Where OpenAPI leaves room, a change gets its kind by these rules.
//!
//! - Adding an optional property is compatible, even to a free-form object, since a sender is
//!   assumed not to use that name already. Closing a request's object is not compatible.
//! - Removing a field or parameter breaks, even if values that have it are still valid.
//! - `readOnly` properties are not part of requests, nor `writeOnly` ones of responses.
//! - `format` is a constraint, even one that nothing can check.
//! - `nullable` adds `null`, also beside `enum` or `$ref`. Before 3.1, other keywords beside a
//!   `$ref` are not interpreted.
//! - In a URL, header or form, `3` is also a string and a list of one. An exploded object or a
//!   `deepObject` in a query equals one parameter for each of its properties.
//! - A value must fit the alternative that its discriminator selects, also by
//!   `x-ms-discriminator-value` or `x-discriminator-value`. Without a discriminator, one alternative
//!   replaces another only if it has the same fields.
//! - `xml` counts in a body that is XML or has no media type. There, the schema's name is the name
//!   of the root element, unless `xml.name` gives another.
//! - A status that only one document lists is compared with the other's range, such as `2XX`, or
//!   with its `default`. A success is a 2xx status, or where the old operation has none, a redirect
//!   or a 1xx status.
//! - An operation's address includes the path of its server. Another host or scheme is no break.
//!   Operations under `x-ms-paths` and `x-amazon-apigateway-any-method` are read too.
//! - Extensions for documentation and code generators, such as `x-codeSamples`, do not count.
//! - `$dynamicRef` is read as `$ref`. A change to a shared `$dynamicAnchor`, `$recursiveRef`,
//!   `itemEncoding`, `prefixEncoding`, `defaultMapping`, `x-ms-parameterized-host` or the headers of
//!   a multipart part is `undecided`. So is one under `unevaluatedProperties` or `unevaluatedItems`
//!   that depends on a condition or an `anyOf`.

mod kind;
mod ruleset;
mod waiver;

pub use kind::{Kind, UnknownKind};
pub use ruleset::{Ruleset, UnknownRuleset};
pub use waiver::Waiver;
