//! Finds defects in a running API, from its description and its replies.
//!
//! [`explore`] takes a seed, and asks a [`Server`] to deliver one request after another. It knows no
//! particular API, and the same seed and replies give the same requests. It works in this order:
//!
//! 1. `reach`: get each operation to succeed, and remember the objects that replies show.
//! 2. `state`: write, and read back.
//! 3. `access`: repeat as a stranger what worked for the owner.
//! 4. `vary`: change one thing in each request that worked.
//!
//! Whatever looks like a defect goes to `confirm`, which replays it on new objects, and then to `shrink`.
//!
//! One `Explorer` holds all that has been learnt, and each module adds the methods of its job. A request
//! is a `Draft`. `send` passes it through the `rails`, and `probe` also judges the reply.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! # use std::task::{Context, Poll, Waker};
//! use qarail_checks::{Response, Step};
//! use qarail_contract::Spec;
//! use qarail_explore::{Answer, Kind, Server, Settings, Stop, explore};
//!
//! struct Broken;
//!
//! impl Server for Broken {
//!     async fn send(&mut self, _: &Step) -> Result<Answer, Stop> {
//!         Ok(Answer::Response(Response::new(500, Vec::new())))
//!     }
//!
//!     fn progress(&mut self, _: &str) {}
//! }
//!
//! let spec = Spec::parse("api.yaml", b"{openapi: 3.1.0, paths: {/orders: {get: {}}}}")?;
//! let settings = Settings { requests: 100, ..Settings::default() };
//! let mut server = Broken;
//! let exploring = explore(&spec, &settings, &mut server);
//! # let mut context = Context::from_waker(Waker::noop());
//! # let Poll::Ready(explored) = std::pin::pin!(exploring).poll(&mut context) else { panic!() };
//! assert_eq!(explored?.findings[0].kind, Kind::ServerError);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod addresses;
mod aftermath;
mod blame;
mod chain;
mod changes;
mod complaints;
mod confirm;
mod conformance;
mod crashes;
mod directory;
mod draft;
mod endpoint;
mod explorer;
mod findings;
mod follow_ups;
mod harvest;
mod history;
mod made;
mod rails;
mod reach;
mod server;
mod settings;
mod shrink;
mod spares;
mod state;
mod things;
mod values;
mod vary;
mod words;

pub use explorer::explore;
pub use findings::{Exploration, Finding, Kind, Noise, Unreached};
pub use server::{Answer, Server, Stop};
pub use settings::{Caller, Settings, UnknownExclusion, Writes};
