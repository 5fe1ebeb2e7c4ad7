//! Turns flags and study files into cells.
