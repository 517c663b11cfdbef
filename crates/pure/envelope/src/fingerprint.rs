//! One name for all reports of one kind of defect in one place.

use sha2::{Digest, Sha256};

use crate::Envelope;

impl Envelope {
    /// The fingerprint that it was given when it was recorded, or else that of its place.
    pub fn fingerprint(&self) -> String {
        self.dedupe.fingerprint.clone().unwrap_or_else(|| self.fingerprint_of_place())
    }

    /// `sha256:` and a digest of the domain, the class and the location, without line numbers or
    /// differences of spelling. A finding with no location is known by its title.
    pub fn fingerprint_of_place(&self) -> String {
        let location = &self.location;
        let mut paths: Vec<_> = location.paths.iter().map(|path| fold_path(path)).collect();
        paths.sort();
        let place = [
            fold(location.service.as_deref()),
            fold(location.endpoint.as_deref()),
            fold(location.ui_route.as_deref()),
            paths.join("|"),
        ];
        let has_location = place.iter().any(|part| !part.is_empty());

        let mut parts = vec![self.domain.to_string(), self.class.to_string()];
        parts.extend(place);
        if !has_location {
            parts.push(fold_title(self.title.as_str()));
        }
        format!("sha256:{}", hex::encode(Sha256::digest(parts.join("\u{1f}"))))
    }
}

fn fold(text: Option<&str>) -> String {
    text.unwrap_or_default().trim().to_lowercase().trim_end_matches('/').to_owned()
}

fn fold_path(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let path = without_position(&path).trim_start_matches(['.', '/']);
    // The format drops these two prefixes, and stored fingerprints have to keep matching.
    let path = path.strip_prefix("target-app/").unwrap_or(path);
    path.strip_prefix("target_app/").unwrap_or(path).to_owned()
}

/// Drops a final `:N`, `:N-M` or `:N:M`.
fn without_position(path: &str) -> &str {
    for separator in ['-', ':'] {
        if let Some(with_line) = strip_number(path, separator)
            && let Some(file) = strip_number(with_line, ':')
        {
            return file;
        }
    }
    strip_number(path, ':').unwrap_or(path)
}

/// The rest of `text`, if it ends in `separator` and a number.
fn strip_number(text: &str, separator: char) -> Option<&str> {
    let (before, digits) = text.rsplit_once(separator)?;
    let is_number = !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
    if is_number { Some(before) } else { None }
}

/// The title's words. The format splits words at accented Latin letters; the letters of other
/// scripts are kept, or all titles in those scripts would be one defect.
fn fold_title(title: &str) -> String {
    let is_accented_latin = |c| matches!(c, '\u{80}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric() || is_accented_latin(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { title } else { words.join(" ") }
}
