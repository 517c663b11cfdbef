//! Text that picks something out, read in each of the syntaxes: of tests, endpoints, places in a
//! response, report files and paths. A second line is the path that a policy's pattern is tried on.

#![no_main]

use std::sync::LazyLock;

use qarail_checks::{Method, Request, Response};
use qarail_contract::evidence::{Inputs, check, locate};
use qarail_contract::{Options, Ruleset, Spec, diff};
use qarail_policy::git::{Landmarks, RepoPath, Spending, SpendingChange, WriteFile};
use qarail_policy::{Agent, Policy};
use qarail_proof::Selector;
use qarail_runners::ReportFiles;

static SPEC: LazyLock<Spec> = LazyLock::new(|| {
    let text = "{openapi: 3.1.0, servers: [{url: /v1}], paths: {
        /orders: {get: {}, post: {}}, '/orders/{id}': {get: {}}, '/é/{a}.{b}/{c}{d}': {get: {}}}}";
    Spec::parse("openapi.yaml", text.as_bytes()).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, path) = input.split_once('\n').unwrap_or((input, "api/orders.py"));
    if let Ok(selector) = Selector::try_from(text.to_owned()) {
        assert!(!selector.as_str().starts_with(['-', '/', '@']), "a runner would misread it");
    }
    endpoint(text);
    if let Ok(request) = Request::new(Method::Get, text) {
        assert!(request.path_and_query().starts_with('/'));
    }

    let mut response = Response::new(200, br#"{"items": [{"id": 1}]}"#.to_vec());
    response.headers.insert("location".into(), path.into());
    response.value_at(text);

    if let Ok(reports) = ReportFiles::new(text) {
        reports.start();
        reports.among([path]);
    }
    pattern(text, path);
});

fn endpoint(text: &str) {
    let mut options = Options::new(Ruleset::Wire);
    options.endpoint = Some(text);
    let _ = diff(&SPEC, &SPEC, &options);
    if let Ok((operation, path_params)) = locate(&SPEC, text, None) {
        let _ = check(&SPEC, operation, &Inputs { path_params, ..Inputs::default() });
    }
}

fn pattern(text: &str, path: &str) {
    let Ok(path) = path.parse::<RepoPath>() else { return };
    let mut policy = Policy::default();
    policy.write_paths = vec![text.into(), "api".into()];
    policy.branch_patterns = vec![text.into()];
    policy.forbidden_paths = vec![text.into()];
    let agent = Agent::new("FIXER".parse().unwrap(), policy);
    let landmarks = Landmarks::default();
    let spending = SpendingChange { before: Spending::default(), after: Spending::default() };
    let _ = agent.permit(WriteFile::new(&landmarks, text, path, Some(Vec::new()), spending));
}
