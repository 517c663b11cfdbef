//! A step as a command that a person can run.

use crate::{Method, Step, TokenPlace};

impl Step {
    /// A `curl` command for a POSIX shell that sends this step's request to the address `base`.
    /// A role's token is left to the shell variable `TOKEN`.
    pub fn curl(&self, base: &str) -> String {
        let request = &self.request;
        let mut words = vec!["curl -gi".to_owned()];
        match request.method() {
            Method::Get if request.body().is_none() => {}
            Method::Head => words.push("--head".to_owned()),
            method => words.push(format!("-X {method}")),
        }
        words.push(shell_quote(&format!("{base}{}", request.path_and_query())));
        if self.role.is_some() {
            words.push(token_option(&self.token_place));
        }
        for (name, value) in request.headers() {
            words.push(format!("-H {}", shell_quote(&format!("{name}: {value}"))));
        }
        if let Some(body) = request.body() {
            words.push(format!("--data-raw {}", shell_quote(body)));
        }
        words.join(" ")
    }
}

fn token_option(place: &TokenPlace) -> String {
    let (option, before_token) = match place {
        TokenPlace::Header { name, prefix } => ("-H", format!("{name}: {prefix}")),
        TokenPlace::Query { name } => ("--url-query", format!("{name}=")),
        TokenPlace::Cookie { name } => ("-b", format!("{name}=")),
    };
    format!("{option} {}\"$TOKEN\"", shell_quote(&before_token))
}

fn shell_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
