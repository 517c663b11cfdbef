//! Keeps what `read_file` had to alter from being written back: a masked credential, or bytes that are
//! not UTF-8.

use memchr::memmem;
use qarail_context::{Code, Redactor, ToolError};

use crate::checkout::Checkout;

const REPLACEMENT: &str = "\u{fffd}";

/// Remembers each line of `page` that an agent is about to see other than the file has it. The page is
/// a part of the file `content`, in which credentials have been masked if `is_masked`.
pub(crate) fn note_shown(checkout: &Checkout, content: &[u8], page: &str, is_masked: bool) {
    let is_lossy = str::from_utf8(content).is_err();
    for line in page.lines() {
        if (is_masked && line.contains(Redactor::MASK)) || (is_lossy && line.contains(REPLACEMENT))
        {
            checkout.repo.memory().note_altered_line(line);
        }
    }
}

/// Refuses to turn `old` into `new` if that would store what was only shown in place of the real text.
pub(crate) fn refuse_copy(checkout: &Checkout, old: &[u8], new: &[u8]) -> Result<(), ToolError> {
    let copies = |sign: &str, is_old_altered: bool| {
        let count = |content: &[u8]| memmem::find_iter(content, sign).count();
        let was_shown =
            |line: &str| line.contains(sign) && checkout.repo.memory().is_altered_line(line);
        count(new) > count(old)
            && (is_old_altered || String::from_utf8_lossy(new).lines().any(was_shown))
    };
    let message = if copies(
        Redactor::MASK,
        checkout.context.redactor().finds_known(&String::from_utf8_lossy(old)),
    ) {
        format!(
            "the text holds `{}`, which `read_file` shows in place of a credential",
            Redactor::MASK
        )
    } else if copies(REPLACEMENT, str::from_utf8(old).is_err()) {
        "the text holds U+FFFD, which `read_file` shows in place of bytes that are not UTF-8"
            .to_owned()
    } else {
        return Ok(());
    };
    Err(ToolError::new(Code::Conflict, message, "use `edit_file`, and leave that part as it is"))
}
