//! The interface that the measurements of the heap and of the call stack share.

/// Measures the memory that calls use.
pub(super) trait Gauge: Send + 'static {
    /// Makes a call, and adds what it used to the measurement.
    fn during<T>(&mut self, call: impl FnOnce() -> T) -> T;
}
