//! Requests to an application under test.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{shop, text};

/// A client of an application under test, which does not go through qarail. Each request has to
/// succeed at the first try.
#[derive(Debug)]
pub struct App {
    address: String,
    token: String,
}

impl App {
    /// The application at `url`, without a login.
    pub fn at(url: &Value) -> Result<Self> {
        let address = text(url)?.trim_start_matches("http://").to_owned();
        Ok(Self { address, token: String::new() })
    }

    /// The shop at `url`, as its admin.
    pub fn shop(url: &Value) -> Result<Self> {
        let mut app = Self::at(url)?;
        let credentials = json!({"email": "admin@alder.test", "password": shop::ADMIN_PASSWORD});
        let session = app.post("/v1/login", &credentials)?;
        app.token = text(&session["access_token"])?.to_owned();
        Ok(app)
    }

    /// Returns the JSON at `path`.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.send("GET", path, "")
    }

    /// Sends JSON, and returns the answer's.
    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.send("POST", path, &body.to_string())
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Result<Value> {
        let request = format!(
            "{method} {path} HTTP/1.0\r\nAuthorization: Bearer {}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.token,
            body.len(),
        );
        let mut stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        stream.write_all(request.as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;

        let status = response.split(' ').nth(1).unwrap_or_default();
        ensure!(status.starts_with('2'), "{method} {path} was answered with {response:?}");
        let (_head, body) = response.split_once("\r\n\r\n").context("the answer has no body")?;
        Ok(serde_json::from_str(body)?)
    }
}
