//! Parses each file that it is given into a plain tree, on one thread, and does nothing more.
//!
//! No diff can take less than this, so `cargo xtask bench diff` measures against it.
#![expect(clippy::disallowed_methods, reason = "a program, not part of the pure library")]

use std::borrow::Cow;
use std::error::Error;
use std::hint::black_box;

use granit_parser::{Event, Parser};

#[expect(dead_code, reason = "building the tree is the work that is measured")]
enum Node<'a> {
    Scalar(Cow<'a, str>),
    Collection(Vec<Node<'a>>),
}

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path)?;
        // Freeing a tree is no part of parsing it.
        if path.ends_with(".json") {
            std::mem::forget(black_box(serde_json::from_str::<serde_json::Value>(&text)?));
        } else {
            std::mem::forget(black_box(yaml(&text)?));
        }
    }
    Ok(())
}

fn yaml(text: &str) -> Result<Vec<Node<'_>>, Box<dyn Error>> {
    let mut open = Vec::new();
    let mut nodes = Vec::new();
    for event in Parser::new_from_str(text) {
        match event?.0 {
            Event::Scalar { value, .. } => nodes.push(Node::Scalar(value)),
            Event::MappingStart { .. } | Event::SequenceStart { .. } => open.push(nodes.len()),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let children = nodes.split_off(open.pop().unwrap_or(0));
                nodes.push(Node::Collection(children));
            }
            _ => {}
        }
    }
    Ok(nodes)
}
