//! `qarail.yaml`, and the other files of settings: a Compose file and an SQL fixture.

#![no_main]

use qarail_compose::postgres::SqlFixture;
use qarail_compose::written::ComposeFile;
use qarail_config::{Config, Variables};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(config) = Config::parse(input, &Variables::default()) {
        for name in config.agents.keys() {
            let _ = config.agent(name.as_str());
        }
    }
    let text = String::from_utf8_lossy(input);
    ComposeFile::parse(&text);
    let _ = SqlFixture::parse(&text);
});
