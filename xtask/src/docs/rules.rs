/// The text of `docs/rules.md`.
pub(super) fn page() -> String {
    String::new()
}
