//! Sends the requests of every hosted tracker and forge, and finds the host that the settings mean.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_config::Vcs;
//! use qarail_exec::HttpClient;
//! use qarail_host_client::{Client, Login, forge_site, repository};
//! use qarail_hosts::{GITEA, Remote};
//!
//! let remote = Remote::first_of(&["git@git.example.com:shop/api.git".into()]);
//! let site = forge_site(&GITEA, &Vcs::default(), remote.as_ref())?;
//! let repository = repository(&GITEA, &site, &Vcs::default(), remote.as_ref())?;
//! assert_eq!((site.host(), repository.as_str()), ("git.example.com", "shop/api"));
//!
//! let api = Client::api(site, Login::Token("a-token".into()), &HttpClient::default());
//! let forge = (GITEA.forge)(api, repository);
//! # Ok::<(), qarail_hosts::HostError>(())
//! ```

mod client;
mod locate;
mod login;

pub use client::Client;
pub use locate::{code_host, forge_site, recognise, repository, tracker_site};
pub use login::{Login, find_token};
