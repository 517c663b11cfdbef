use qarail_context::Toolset;

pub(crate) fn add_to(tools: Toolset) -> Toolset {
    tools
}
