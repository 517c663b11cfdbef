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
        words.push(quoted(&format!("{base}{}", request.path_and_query())));
        if self.role.is_some() {
            let (option, lead) = match &self.token_place {
                TokenPlace::Header { name, prefix } => ("-H", format!("{name}: {prefix}")),
                TokenPlace::Query { name } => ("--url-query", format!("{name}=")),
                TokenPlace::Cookie { name } => ("-b", format!("{name}=")),
            };
            words.push(format!("{option} {}\"$TOKEN\"", quoted(&lead)));
        }
        for (name, value) in request.headers() {
            words.push(format!("-H {}", quoted(&format!("{name}: {value}"))));
        }
        words.extend(request.body().map(|body| format!("--data-raw {}", quoted(body))));
        words.join(" ")
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
