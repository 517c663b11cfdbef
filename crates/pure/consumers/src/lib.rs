//! Finds the callers of an HTTP endpoint in source text.
//!
//! No language is parsed. Most languages write a URL the same way: as string literals, which may
//! interpolate values, joined by an operator. The search reads those strings, and compares them
//! with the endpoint's path segment by segment.
//!
//! ```
//! use qarail_consumers::{Confidence, Endpoint, Search};
//!
//! let mut endpoint = Endpoint::new("/orders/{id}");
//! endpoint.method = Some("GET".into());
//! let search = Search::new(&endpoint, Some("total"))?;
//!
//! let found = search.scan("get(`${api}/orders`)\nlet order = get(api + '/orders/' + id)\nshow(order.total)");
//! assert_eq!((found.callers[0].line, found.callers[0].confidence), (2, Confidence::High));
//! assert_eq!(found.field_reads[0].line, 3);
//! # Ok::<(), qarail_consumers::TooLong>(())
//! ```

mod call;
mod constant;
mod found;
mod lines;
mod names;
mod search;
mod spelling;
mod template;

pub use found::{Caller, Confidence, FieldRead, Found, Kind};
pub use search::{Endpoint, Search, TooLong};
