//! The table in which a job states what its options must be.

/// Fails with `fault` of the first of `checks` that does not hold. Each is an option's name on the command line,
/// whether its value is right, and what would be.
pub fn first_failed<'a, E>(
    checks: impl IntoIterator<Item = (&'static str, bool, &'a str)>,
    fault: impl FnOnce(&'static str, &'a str) -> E,
) -> Result<(), E> {
    match checks.into_iter().find(|&(_, holds, _)| !holds) {
        Some((option, _, cause)) => Err(fault(option, cause)),
        None => Ok(()),
    }
}
