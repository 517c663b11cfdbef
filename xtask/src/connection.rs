//! A bare MCP client on one HTTP connection. It repeats nothing, and takes little from the cores
//! that it shares with the servers.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub(crate) struct Connection {
    stream: BufReader<TcpStream>,
    head: String,
}

impl Connection {
    pub(crate) async fn open(address: &str, token: &str) -> Result<Self> {
        let head = format!(
            "POST /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\naccept: application/json, text/event-stream\r\n\
             mcp-protocol-version: 2025-11-25\r\ncontent-length: "
        );
        Ok(Self { stream: BufReader::new(TcpStream::connect(address).await?), head })
    }

    /// The tool's result, or the JSON of its failure or of the server's refusal.
    pub(crate) async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let params = json!({"name": tool, "arguments": arguments});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            .to_string();
        self.stream
            .write_all(format!("{}{}\r\n\r\n{body}", self.head, body.len()).as_bytes())
            .await?;

        let mut head = String::new();
        while self.stream.read_line(&mut head).await? > "\r\n".len() {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("no whole answer came")?.parse()?];
        self.stream.read_exact(&mut body).await?;
        let answer: Value = serde_json::from_slice(&body)?;
        match answer["result"]["content"][1]["text"].as_str() {
            Some(last_block) => Ok(serde_json::from_str(last_block)?),
            None => Ok(answer),
        }
    }
}
