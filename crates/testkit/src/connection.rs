//! A bare MCP client over HTTP, for load and for outages.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

/// A bare MCP client on one HTTP connection. It never retries, and takes little time from the cores
/// that it shares with the servers.
#[derive(Debug)]
pub struct Connection {
    stream: BufReader<TcpStream>,
    /// The head of every request, up to the value of `content-length`.
    request_head: String,
}

impl Connection {
    /// Connects to `host:port` as the holder of `token`.
    pub async fn open(address: &str, token: &str) -> Result<Self> {
        let request_head = format!(
            "POST /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\naccept: application/json, text/event-stream\r\n\
             mcp-protocol-version: 2025-11-25\r\ncontent-length: "
        );
        Ok(Self { stream: BufReader::new(TcpStream::connect(address).await?), request_head })
    }

    /// The tool's result, or the JSON of its failure or of the server's refusal.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value> {
        let params = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let body = call.to_string();
        let request = format!("{}{}\r\n\r\n{body}", self.request_head, body.len());
        self.stream.write_all(request.as_bytes()).await?;

        let answer = self.read_answer().await?;
        match answer["result"]["content"][1]["text"].as_str() {
            Some(last_block) => Ok(serde_json::from_str(last_block)?),
            None => Ok(answer),
        }
    }

    async fn read_answer(&mut self) -> Result<Value> {
        // The head ends at an empty line.
        let mut head = String::new();
        while self.stream.read_line(&mut head).await? > "\r\n".len() {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("no whole answer came")?.parse()?];
        self.stream.read_exact(&mut body).await?;
        Ok(serde_json::from_slice(&body)?)
    }
}
