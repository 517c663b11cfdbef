//! A depth-first walk that keeps its stack on the heap, since a document decides how deep it goes.

/// The nodes `0..count`, each after all that it leads to, except where a cycle makes that impossible.
pub(crate) fn post_order(
    count: usize,
    mut successors: impl FnMut(usize, &mut dyn FnMut(usize)),
) -> Vec<usize> {
    enum Visit {
        Enter(usize),
        Leave(usize),
    }

    let mut seen = vec![false; count];
    let mut order = Vec::with_capacity(count);
    let mut stack: Vec<_> = (0..count).rev().map(Visit::Enter).collect();
    while let Some(visit) = stack.pop() {
        match visit {
            Visit::Enter(node) if !seen[node] => {
                seen[node] = true;
                stack.push(Visit::Leave(node));
                successors(node, &mut |next| stack.push(Visit::Enter(next)));
            }
            Visit::Enter(_) => {}
            Visit::Leave(node) => order.push(node),
        }
    }
    order
}
