//! The version of this build, and the commit that it was built from.

/// The abbreviated hash of the commit, with `-dirty` if the sources had changes; `None` if the build had no git.
pub fn commit() -> Option<&'static str> {
    Some(env!("PQSHAKE_COMMIT")).filter(|commit| !commit.is_empty())
}

/// What `--version` prints after the command's name, such as `0.1.0 (b036493)`.
pub fn text() -> String {
    let version = env!("CARGO_PKG_VERSION");
    commit().map_or(version.into(), |commit| format!("{version} ({commit})"))
}
