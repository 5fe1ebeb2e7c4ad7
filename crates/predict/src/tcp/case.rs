//! The cases for which the model of TCP is run, to find the range of its prediction.

/// How the kernel's choices fall where they depend on timing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Best,
    Typical,
    Worst,
}
