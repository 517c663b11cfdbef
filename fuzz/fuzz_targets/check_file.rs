//! A check file, and the body of the response that its steps get, with a NUL between them.

#![no_main]

use qarail_checks::{Response, Saved};
use qarail_proof::CheckFile;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let [file, body] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let Ok(file) = CheckFile::parse(file) else { return };
    let written = file.to_yaml().unwrap();
    assert_eq!(CheckFile::parse(written.as_bytes()).unwrap(), file, "{written}");

    let mut response = Response::new(200, body.to_vec());
    response.headers.insert("content-type".into(), "application/json".into());
    let mut saved = Saved::with_fresh(1);
    for step in &file.check.steps {
        let Ok(step) = saved.fill(step) else { return };
        let _ = step.judge(&response);
        let _ = saved.take(&step, &response);
    }
});
